import pLimit from 'p-limit';
import type { Registry } from 'prom-client';
import type { AuditTrail } from '#libs/db/audit-trail';
import { FairQueue } from '#libs/kube/fair-queue';
import { describeError } from '#libs/runtime/errors';
import { keepAddOnsInstalled } from './add-ons.ts';
import type { Platform } from './infrastructure/context.ts';
import { createInfrastructure } from './infrastructure/index.ts';
import type { Context, ManagerContext } from './lifecycle/context.ts';
import { isAtRest, reconcile } from './lifecycle/reconcile.ts';
import { Slots } from './lifecycle/slots.ts';
import { managerMetrics } from './metrics.ts';
import { startPeriodicTask } from './periodic-task.ts';
import { poolTask } from './pool.ts';
import { retentionTask } from './retention.ts';
import { sweepSnapshots } from './snapshots/sweep.ts';

export interface ManagerOptions extends Pick<ManagerContext, 'database' | 'directory' | 'shares' | 'log'>, Platform {
  audit: AuditTrail;
  auditDays: number;
  registry: Registry;
}

/** Makes the control planes what their records want. */
export function startManager(options: ManagerOptions): AsyncDisposable {
  const { database, directory, driver, system, shares, audit, log } = options;
  const stopping = new AbortController();
  // Without a bound, so that clusters which hang keep no other waiting. Starts have one of their own.
  const lane = new FairQueue({ concurrency: 8, perLane: Infinity }).lane({
    reconcile: (id) => reconcile(context, id),
    onError: (error, id) => log.warn({ cluster: id, cause: describeError(error) }, 'A cluster is not ready'),
    longestRetryMs: 2000,
  });
  const revisit = (id: string, afterMs?: number): void => (afterMs ? lane.addAfter(id, afterMs) : lane.add(id));
  const common = { database, directory, shares, log, revisit, clock: database.clock, signal: stopping.signal };
  const { etcdFullness, onSnapshotFailure } = managerMetrics(common, options.registry);
  const context: Context = {
    ...common,
    audit,
    onSnapshotFailure,
    infrastructure: createInfrastructure({ ...options, ...common, etcdFullness, starts: pLimit(driver.startsAtOnce) }),
    // The other half of the starts is left to clusters that someone waits for.
    snapshotSlots: new Slots(Math.ceil(driver.startsAtOnce / 2), revisit),
  };

  const notice = (id: string): void => {
    const record = directory.get(id);
    if (!record || !isAtRest(record)) revisit(id);
  };
  const noticeAll = (): void => directory.all().forEach(({ id }) => notice(id));
  system.onChange((id) => directory.get(id) && revisit(id));
  shares.onChange(() => {
    noticeAll();
    return lane.finish((id) => !shares.holds(id));
  });
  noticeAll();

  const cleanUp = new AsyncDisposableStack();
  cleanUp.defer(() => driver.close());
  cleanUp.defer(() => lane.close());
  cleanUp.use(keepAddOnsInstalled(context));
  const follows = { tables: ['Snapshot'], afterChangeMs: 100 };
  const sweepTask = { name: 'snapshots', everyMs: 60_000, follows, run: () => sweepSnapshots(context) };
  for (const task of [poolTask(context), sweepTask, retentionTask(context, options.auditDays)])
    cleanUp.use(startPeriodicTask(context, task));
  cleanUp.defer(() => stopping.abort());
  cleanUp.defer(directory.onChange(notice));
  return cleanUp;
}
