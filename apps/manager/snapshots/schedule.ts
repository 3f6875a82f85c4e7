import { nextTime } from '#libs/contract/schedule';
import { snapshotPolicyOf, type ClusterRecord } from '#libs/domain/cluster';
import { accepts, stateOf } from '#libs/domain/lifecycle';
import { ignoreRefusal } from '#libs/domain/refusal';
import { VCM, type Context } from '../lifecycle/context.ts';

/** A sleeping cluster needs only one. */
async function isUnchangedSinceLast({ database }: Context, record: ClusterRecord): Promise<boolean> {
  if (stateOf(record) !== 'Asleep') return false;
  const asleepSince = new Date(record.conditions.ControlPlaneReady?.since ?? 0);
  const earlier = await database.snapshots.ofCluster(record.id, 'schedule');
  return earlier.some(({ state, createdAt }) => state === 'Ready' && createdAt > asleepSince);
}

/** Orders one snapshot for however many times of the schedule have passed. Resolves to whether any had. */
export async function followSnapshotPolicy(context: Context, record: ClusterRecord): Promise<boolean> {
  const { database, clock, revisit } = context;
  const policy = snapshotPolicyOf(record);
  const due = policy && nextTime(policy.schedule, policy.timeZone, record.snapshotCheckedAt);
  if (!due || !accepts(record, 'snapshot') || record.operations.some(({ kind }) => kind === 'snapshot')) return false;
  if (due.getTime() > clock.now()) {
    revisit(record.id, due.getTime() - clock.now());
    return false;
  }
  if (await isUnchangedSinceLast(context, record)) await database.clusterStatus.markScheduledSnapshotSkipped(record);
  else await database.clusterRequests.requestSnapshot(record.id, VCM, 'schedule').catch(ignoreRefusal);
  return true;
}
