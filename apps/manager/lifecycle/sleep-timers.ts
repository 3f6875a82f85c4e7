import { nextTime } from '#libs/contract/schedule';
import { sleepPolicyOf, type ClusterRecord, type SleepOrder } from '#libs/domain/cluster';
import { accepts, stateOf } from '#libs/domain/lifecycle';
import { ignoreRefusal } from '#libs/domain/refusal';
import { VCM, type Context } from './context.ts';

const LOOK_AGAIN_MS = 5 * 60_000;

/** Looks first, since an order that is taken back cuts the cluster's syncing for a moment. */
async function sleepUnlessMissed(
  { database, infrastructure }: Context,
  record: ClusterRecord,
  order: SleepOrder,
): Promise<void> {
  const obstacle = await infrastructure.obstacleToSleep(record, order);
  if (!obstacle) await database.clusterRequests.requestSleep(record.id, VCM, order);
  else if (obstacle !== record.sleepObstacle) await database.clusterStatus.markSleepRefused(record, obstacle);
}

/** Puts a running cluster to sleep if it has been idle long enough, and otherwise looks again when it may have been. */
export async function sleepIfIdle(context: Context, record: ClusterRecord): Promise<void> {
  const { database, clock, revisit } = context;
  const { id, tenantId, createdAt, conditions } = record;
  const { afterIdle, stopWorkloads, force } = sleepPolicyOf(record);
  if (!tenantId || afterIdle === null || stateOf(record) !== 'Running') return;
  const leftSince = (time: number): number => time + afterIdle * 1000 - clock.now();
  const awakeMs = leftSince(Math.max(createdAt.getTime(), Date.parse(conditions.ControlPlaneReady?.since ?? '')));
  if (awakeMs > 0) return revisit(id, awakeMs);
  const unusedMs = leftSince((await database.clusterUse.lastActiveAt(id))?.getTime() ?? 0);
  if (unusedMs > 0) return revisit(id, unusedMs);
  await sleepUnlessMissed(context, record, { stopWorkloads, force }).catch(ignoreRefusal);
  revisit(id, Math.min(afterIdle * 1000, LOOK_AGAIN_MS));
}

/** Acts on the times of a schedule that have passed, also while we were down. Resolves to whether any had. */
export async function followSleepSchedule(context: Context, record: ClusterRecord): Promise<boolean> {
  const { database, clock } = context;
  const { schedule, force } = sleepPolicyOf(record);
  if (!schedule || !accepts(record, 'sleep')) return false;
  const timesAfter = (moment: Date): number[] =>
    [schedule.sleep, schedule.wake].map(
      (pattern) => (pattern && nextTime(pattern, schedule.timeZone, moment)?.getTime()) || Infinity,
    );
  const now = new Date(clock.now());
  const [sleepAt = Infinity, wakeAt = Infinity] = timesAfter(record.scheduleCheckedAt);
  const [sleepIsDue, wakeIsDue] = [sleepAt <= now.getTime(), wakeAt <= now.getTime()];
  if (!sleepIsDue && !wakeIsDue) {
    context.revisit(record.id, Math.min(sleepAt, wakeAt) - now.getTime());
    return false;
  }
  // If both have passed, the one that comes next tells which part of the day this is.
  const [nextSleep = Infinity, nextWake = Infinity] = timesAfter(now);
  const following =
    sleepIsDue && (!wakeIsDue || nextWake < nextSleep)
      ? sleepUnlessMissed(context, record, { stopWorkloads: true, force })
      : database.clusterRequests.requestWake(record.id);
  // If an operation has just begun, the time stays due until that has ended.
  await following.then(() => database.clusterStatus.markSleepScheduleFollowed(record, now), ignoreRefusal);
  return true;
}
