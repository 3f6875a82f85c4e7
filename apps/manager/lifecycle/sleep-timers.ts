import { nextTime } from '#libs/contract/schedule';
import { phaseOf, sleepPolicyOf, type ClusterRecord, type SleepOrder } from '#libs/domain/cluster';
import { orderSleep, wake } from '#libs/db/sleep';
import { obstacleToSleep } from '#libs/tenant/sleep-obstacles';
import type { Context } from './context.ts';

const LOOK_AGAIN_MS = 5 * 60_000;

/** Looks first, since an order that is taken back cuts the cluster's syncing for a moment. */
async function sleepUnlessMissed(context: Context, record: ClusterRecord, order: SleepOrder): Promise<void> {
  const { database, directory } = context;
  const sleepObstacle = await obstacleToSleep(directory, record, order);
  if (!sleepObstacle) return orderSleep(database, record, order);
  if (sleepObstacle === record.sleepObstacle) return;
  await database.prisma.cluster.updateMany({ where: { id: record.id }, data: { sleepObstacle } });
}

/** Puts a running cluster to sleep if it has been idle long enough, and otherwise looks again when it may have been. */
export async function sleepIfIdle(context: Context, record: ClusterRecord): Promise<void> {
  const { id, tenantId, createdAt, conditions } = record;
  const { afterIdle, stopWorkloads, force } = sleepPolicyOf(record);
  if (!tenantId || afterIdle === null || phaseOf(record) !== 'Running') return;
  const leftSince = (time: number): number => time + afterIdle * 1000 - Date.now();
  const awakeMs = leftSince(Math.max(createdAt.getTime(), Date.parse(conditions.ControlPlaneReady?.since ?? '')));
  if (awakeMs > 0) return context.revisit(id, awakeMs);
  const use = await context.database.prisma.clusterUse.findUnique({ where: { clusterId: id } });
  const unusedMs = leftSince(use?.activeAt?.getTime() ?? 0);
  if (unusedMs > 0) return context.revisit(id, unusedMs);
  await sleepUnlessMissed(context, record, { stopWorkloads, force });
  context.revisit(id, Math.min(afterIdle * 1000, LOOK_AGAIN_MS));
}

/** Acts on the times of a schedule that have passed, also while we were down. Resolves to whether any had. */
export async function followSchedule(context: Context, record: ClusterRecord): Promise<boolean> {
  const { schedule, force } = sleepPolicyOf(record);
  if (!schedule) return false;
  const timesAfter = (moment: Date): number[] =>
    [schedule.sleep, schedule.wake].map(
      (pattern) => (pattern && nextTime(pattern, schedule.timeZone, moment)?.getTime()) || Infinity,
    );
  const now = new Date();
  const [sleepAt = Infinity, wakeAt = Infinity] = timesAfter(record.scheduleCheckedAt);
  const [sleepIsDue, wakeIsDue] = [sleepAt <= now.getTime(), wakeAt <= now.getTime()];
  if (!sleepIsDue && !wakeIsDue) {
    context.revisit(record.id, Math.min(sleepAt, wakeAt) - now.getTime());
    return false;
  }
  // If both have passed, the one that comes next tells which part of the day this is.
  const [nextSleep = Infinity, nextWake = Infinity] = timesAfter(now);
  if (sleepIsDue && (!wakeIsDue || nextWake < nextSleep))
    await sleepUnlessMissed(context, record, { stopWorkloads: true, force });
  else await wake(context.database, record);
  await context.database.prisma.cluster.updateMany({ where: { id: record.id }, data: { scheduleCheckedAt: now } });
  return true;
}
