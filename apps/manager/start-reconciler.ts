import pLimit from 'p-limit';
import { phaseOf, sleepPolicyOf, snapshotPolicyOf, type ClusterRecord } from '#libs/domain/cluster';
import type { Database } from '#libs/db/database';
import { runningOperation } from '#libs/domain/operation';
import { FairQueue } from '#libs/kube/fair-queue';
import { describeError } from '#libs/runtime/errors';
import { keepAddOnsInstalled } from './add-ons.ts';
import { honourClaim } from './infrastructure/claims.ts';
import type { Context, ReconcilerOptions } from './lifecycle/context.ts';
import { fallAsleep } from './infrastructure/stop-pods.ts';
import { clusterMetrics } from './metrics.ts';
import { continueOperation } from './operations/run.ts';
import { keepPoolFilled } from './pool.ts';
import { provision } from './infrastructure/provision.ts';
import { followSchedule, sleepIfIdle } from './lifecycle/sleep-timers.ts';
import { followSnapshotPolicy } from './snapshots/schedule.ts';
import { sweepSnapshots } from './snapshots/sweep.ts';
import { takePendingSnapshots } from './snapshots/take.ts';
import { tearDown } from './infrastructure/tear-down.ts';
import { expireIfDue, isExpired, keepKeysFresh } from './lifecycle/upkeep.ts';

/** Control planes that are our child processes ended with the last run, whatever their records say. */
export async function forgetLaunches({ prisma }: Database): Promise<void> {
  await prisma.$executeRaw`
    UPDATE "Cluster" SET endpoint = NULL, conditions = '{}', epoch = epoch + 1
    WHERE conditions -> 'ControlPlaneReady' ->> 'reason' IS DISTINCT FROM 'Asleep'`;
}

const mayDestroy = (record: ClusterRecord | undefined): boolean =>
  record !== undefined &&
  record.tenantId !== null &&
  (['Deleting', 'Updating'].includes(phaseOf(record)) || isExpired(record));

async function reconcile(context: Context, id: string): Promise<void> {
  if (!context.shares.holds(id)) return context.driver.forget(id);
  await context.directory.refresh(id);
  // Never on the word of a database that has gone back, and never before the step is on record.
  if (mayDestroy(context.directory.get(id))) await context.checkpoints.save().then(() => context.directory.refresh(id));
  const record = context.directory.get(id);
  if (!record) return context.driver.forget(id);
  if (await honourClaim(context, record)) return;
  if (record.deletedAt) return tearDown(context, record);
  if (await expireIfDue(context, record)) return;
  const operation = runningOperation(record);
  // Those that were ordered before an operation are of the cluster before it.
  if (!operation || operation.step === 'Snapshot' || operation.step === 'Stop')
    await takePendingSnapshots(context, record);
  if (operation) return continueOperation(context, record, operation);
  if (await keepKeysFresh(context, record)) return;
  await followSnapshotPolicy(context, record);
  if (await followSchedule(context, record)) return;
  if (record.sleep) return fallAsleep(context, record, record.sleep);
  await provision(context, record);
  await sleepIfIdle(context, record);
}

/** Thousands of these must not stand in the queue before a cluster that is waking. */
const isAtRest = (record: ClusterRecord | undefined): boolean =>
  record !== undefined &&
  phaseOf(record) === 'Sleeping' &&
  !sleepPolicyOf(record).schedule &&
  !snapshotPolicyOf(record) &&
  !record.expiresAt;

/** Makes the control planes what their records want. */
export function startReconciler(options: ReconcilerOptions): AsyncDisposable {
  const { directory, driver, system, shares, pendingSnapshots, log } = options;
  const stopping = new AbortController();
  // Without a bound, so that clusters which hang keep no other waiting. Starts have one of their own.
  const lane = new FairQueue({ concurrency: 8, perLane: Infinity }).lane({
    reconcile: (id) => reconcile(context, id),
    onError: (error, id) => log.warn({ cluster: id, cause: describeError(error) }, 'A cluster is not ready'),
    longestRetryMs: 2000,
  });
  const revisit = (id: string, afterMs?: number): void => (afterMs ? lane.addAfter(id, afterMs) : lane.add(id));
  const context: Context = {
    ...options,
    revisit,
    starts: pLimit(driver.startsAtOnce),
    metrics: clusterMetrics(options),
    signal: stopping.signal,
  };
  const notice = (id: string): void => (isAtRest(directory.get(id)) ? undefined : revisit(id));
  const stopListening = directory.onChange(notice);
  const noticeAll = (): void => {
    for (const { id } of directory.all()) notice(id);
    for (const { clusterId } of pendingSnapshots.all()) lane.add(clusterId);
  };
  pendingSnapshots.onChange((id, previous) => previous ?? lane.add(pendingSnapshots.get(id)?.clusterId ?? ''));
  system.onChange((id) => directory.get(id) && lane.add(id));
  shares.onChange(() => {
    noticeAll();
    return lane.finish((id) => !shares.holds(id));
  });
  noticeAll();
  const stops = [keepPoolFilled(options), sweepSnapshots(options), keepAddOnsInstalled(context)];
  return {
    async [Symbol.asyncDispose]() {
      stopListening();
      stopping.abort();
      await Promise.all([lane.close(), ...stops.map((stop) => stop())]);
      await driver.close();
    },
  };
}
