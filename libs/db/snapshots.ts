import type { AddOnState } from '#libs/domain/add-ons';
import type { ClusterRecord } from '#libs/domain/cluster';
import type { Database } from './database.ts';
import type { Prisma, Snapshot, SnapshotReason } from './generated/client.ts';
import { Mirror } from './postgres/mirror.ts';
import type { Release } from '#libs/domain/operation';
import { newId } from '#libs/domain/tokens';

/** What a restore needs to know of the cluster as it was. */
export type Origin = Release & { templateName: string | null; addOns: Record<string, AddOnState> };

export const originIn = ({ origin }: Snapshot): Origin => origin as Origin;

export function newSnapshot(
  record: ClusterRecord,
  reason: SnapshotReason,
  id = newId(),
): Prisma.SnapshotCreateManyInput {
  const { versionName, release, source, templateName, addOns } = record;
  const origin: Origin = { versionName, release, source, templateName, addOns };
  return { id, tenantId: record.tenantId ?? '', clusterId: record.id, clusterName: record.name, reason, origin };
}

/** The snapshots that are yet to be taken. */
export class PendingSnapshots extends Mirror<Snapshot> {
  static async open({ changes, prisma }: Database): Promise<PendingSnapshots> {
    const pending = new PendingSnapshots(changes, 'Snapshot', (ids) =>
      prisma.snapshot.findMany({ where: { id: ids && { in: ids }, state: 'Pending' } }),
    );
    await pending.refresh();
    return pending;
  }
}
