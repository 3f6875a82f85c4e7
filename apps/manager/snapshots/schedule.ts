import { nextTime } from '#libs/contract/schedule';
import { isAsleep, phaseOf, snapshotPolicyOf, type ClusterRecord } from '#libs/domain/cluster';
import { newSnapshot } from '#libs/db/snapshots';
import type { Context } from '../lifecycle/context.ts';

/** Orders one snapshot for however many times of the schedule have passed. A sleeping cluster needs only one. */
export async function followSnapshotPolicy({ database, revisit }: Context, record: ClusterRecord): Promise<void> {
  const { id, snapshotCheckedAt, conditions } = record;
  const policy = snapshotPolicyOf(record);
  const due = policy && nextTime(policy.schedule, policy.timeZone, snapshotCheckedAt);
  if (!due) return;
  if (due.getTime() > Date.now()) return revisit(id, due.getTime() - Date.now());
  if (phaseOf(record) === 'Pending' && !record.endpoint) return;
  await database.prisma.$transaction(async ({ cluster, snapshot }) => {
    const createdAt = { gt: new Date(conditions.ControlPlaneReady?.since ?? 0) };
    const hasOne =
      isAsleep(record) &&
      (await snapshot.count({ where: { clusterId: id, reason: 'schedule', state: 'Ready', createdAt } }));
    if (!hasOne) await snapshot.createMany({ data: newSnapshot(record, 'schedule') });
    await cluster.update({ where: { id }, data: { snapshotCheckedAt: new Date() } });
  });
}
