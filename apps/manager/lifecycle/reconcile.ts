import { isExpired, nextOperationOf, sleepPolicyOf, snapshotPolicyOf, type ClusterRecord } from '#libs/domain/cluster';
import { LIFECYCLE, stateOf, stoppedCondition } from '#libs/domain/lifecycle';
import { runStep } from '../operations/runner.ts';
import { followSnapshotPolicy } from '../snapshots/schedule.ts';
import type { Context } from './context.ts';
import { followSleepSchedule, sleepIfIdle } from './sleep-timers.ts';
import { tearDown } from './tear-down.ts';
import { expireIfDue, honourClaim, keepKeysFresh } from './upkeep.ts';

const isStopped = (record: ClusterRecord): boolean =>
  record.conditions.ControlPlaneReady?.reason === stoppedCondition(record).reason;

/** Whether there is nothing to do until its record changes. Thousands of these must not queue before one that wakes. */
export const isAtRest = (record: ClusterRecord): boolean =>
  LIFECYCLE[stateOf(record)].work === 'stop' &&
  isStopped(record) &&
  record.operations.length === 0 &&
  !sleepPolicyOf(record).schedule &&
  !snapshotPolicyOf(record) &&
  !record.expiresAt;

const mayDestroy = (record: ClusterRecord, now: number): boolean =>
  record.tenantId !== null &&
  (['operate', 'tearDown'].includes(LIFECYCLE[stateOf(record)].work) || isExpired(record, now));

async function freshRecord(
  { directory, infrastructure, clock }: Context,
  id: string,
): Promise<ClusterRecord | undefined> {
  await directory.refresh(id);
  const record = directory.get(id);
  if (!record || !mayDestroy(record, clock.now())) return record;
  // Never on the word of a database that has gone back, and never before the step is on record.
  await infrastructure.saveCheckpoint();
  await directory.refresh(id);
  return directory.get(id);
}

/** Each of these resolves to whether it has changed the record. */
const TIMERS = [expireIfDue, keepKeysFresh, followSnapshotPolicy, followSleepSchedule];

/** Takes a cluster one step towards what is wanted, by the lifecycle's table. It is retried if it throws. */
export async function reconcile(context: Context, id: string): Promise<void> {
  const { database, infrastructure, shares } = context;
  const record = shares.holds(id) ? await freshRecord(context, id) : undefined;
  if (!record) return infrastructure.forget(id);
  if (await honourClaim(context, record)) return;
  const { work } = LIFECYCLE[stateOf(record)];
  if (work === 'tearDown') return tearDown(context, record);
  for (const timer of TIMERS) if (await timer(context, record)) return context.revisit(id);
  const operation = nextOperationOf(record);
  if (operation) return runStep(context, record, operation);
  if (work === 'run') {
    await infrastructure.provision(record);
    await sleepIfIdle(context, record);
  } else if (!isStopped(record)) {
    await infrastructure.stop(id);
    await database.clusterStatus.setCondition(record, 'ControlPlaneReady', stoppedCondition(record));
  }
}
