import pLimit from 'p-limit';
import { phaseOf, sleepPolicyOf, type ClusterRecord } from '#libs/db/cluster-record';
import type { Database } from '#libs/db/database';
import { FairQueue } from '#libs/kube/fair-queue';
import { describeError } from '#libs/runtime/errors';
import { honourClaim } from './claims.ts';
import type { Context, ReconcilerOptions } from './context.ts';
import { fallAsleep } from './fall-asleep.ts';
import { clusterMetrics } from './metrics.ts';
import { keepPoolFilled } from './pool.ts';
import { provision } from './provision.ts';
import { followSchedule, sleepIfIdle } from './sleep-timers.ts';
import { tearDown } from './tear-down.ts';

/** Control planes that are our child processes ended with the last run, whatever their records say. */
export async function forgetLaunches({ prisma }: Database): Promise<void> {
  await prisma.$executeRaw`
    UPDATE "Cluster" SET endpoint = NULL, conditions = '{}', epoch = epoch + 1
    WHERE conditions -> 'ControlPlaneReady' ->> 'reason' IS DISTINCT FROM 'Asleep'`;
}

async function reconcile(context: Context, id: string): Promise<void> {
  if (!context.shares.holds(id)) return context.driver.forget(id);
  await context.directory.refresh(id);
  const record = context.directory.get(id);
  if (!record) return context.driver.forget(id);
  if (await honourClaim(context, record)) return;
  if (record.deletedAt) return tearDown(context, record);
  if (await followSchedule(context, record)) return;
  if (record.sleep) return fallAsleep(context, record, record.sleep);
  await provision(context, record);
  await sleepIfIdle(context, record);
}

/** Thousands of these must not stand in the queue before a cluster that is waking. */
const isAtRest = (record: ClusterRecord | undefined): boolean =>
  record !== undefined && phaseOf(record) === 'Sleeping' && !sleepPolicyOf(record).schedule;

/** Makes the control planes what their records want. */
export function startReconciler(options: ReconcilerOptions): AsyncDisposable {
  const { directory, driver, system, shares, log } = options;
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
  const noticeAll = (): void => directory.all().forEach(({ id }) => notice(id));
  system.onChange((id) => directory.get(id) && lane.add(id));
  shares.onChange(() => {
    noticeAll();
    return lane.finish((id) => !shares.holds(id));
  });
  noticeAll();
  const stopPool = keepPoolFilled(options);
  return {
    async [Symbol.asyncDispose]() {
      stopListening();
      stopping.abort();
      await Promise.all([lane.close(), stopPool()]);
      await driver.close();
    },
  };
}
