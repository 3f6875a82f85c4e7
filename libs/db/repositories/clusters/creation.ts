import type { ClusterIdentity, ClusterRecord, ClusterSettings } from '#libs/domain/cluster';
import type { Release } from '#libs/domain/release';
import { newId } from '#libs/domain/tokens';
import { createClusterKeys } from '#libs/pki/cluster-keys';
import type { Prisma } from '../../generated/client.ts';
import { nowIn, type Connection, type Queries } from '../../postgres/connection.ts';
import { holdSnapshot } from '../snapshots.ts';
import { beginOperation } from './changes.ts';
import { readCluster } from './read.ts';

export type NewCluster = Pick<ClusterIdentity, 'name' | 'tenantId'> & Partial<ClusterIdentity & ClusterSettings>;

/** Locks the oldest unclaimed cluster that is in no trouble. One that is still starting is ahead of a new one. */
async function takeFromPool(prisma: Queries, { release, source }: Release): Promise<string | undefined> {
  const rows = await prisma.$queryRaw<{ id: string }[]>`
    SELECT id FROM "Cluster"
    WHERE "tenantId" IS NULL AND "deletedAt" IS NULL AND release = ${release} AND source IS NOT DISTINCT FROM ${source}
      AND NOT jsonb_path_exists(conditions, '$.*.status ? (@ == false)')
    ORDER BY "createdAt" LIMIT 1 FOR UPDATE SKIP LOCKED`;
  return rows[0]?.id;
}

/** Brings clusters into being: for a tenant, or for the pool of those that are started and belong to nobody. */
export class ClusterCreation {
  constructor(private readonly db: Connection) {}

  /** From the pool, if that has one that fits. With `fromSnapshot` it begins a copy. */
  create(wanted: NewCluster, release: Release, requestedBy: string): Promise<ClusterRecord> {
    const { highAvailability, fromSnapshot: snapshotId, templateName, nodeView = 'used', snapshotPolicy } = wanted;
    const now = nowIn(this.db);
    const times = { createdAt: now, scheduleCheckedAt: now, snapshotCheckedAt: now };
    const data = { ...wanted, snapshotPolicy: snapshotPolicy ?? undefined, ...times };
    return this.db.atomically(async (prisma) => {
      if (snapshotId) await holdSnapshot(prisma, snapshotId);
      const pooled = highAvailability || snapshotId ? undefined : await takeFromPool(prisma, release);
      const id = pooled ?? newId();
      if (pooled) await prisma.cluster.updateMany({ where: { id }, data });
      else await prisma.cluster.createMany({ data: { ...(await this.newRow(id, release)), ...data } });
      // It is not usable until its syncer goes by the template and the view.
      if (pooled && (templateName || nodeView !== 'used'))
        await prisma.$executeRaw`UPDATE "Cluster" SET conditions = conditions - 'SyncerReady', epoch = epoch + 1 WHERE id = ${id}`;
      if (snapshotId) await beginOperation(prisma, id, { kind: 'copy', requestedBy, snapshotId }, now);
      return (await readCluster(prisma, id)) as ClusterRecord;
    });
  }

  /** Resolves to its id. */
  async addToPool(release: Release): Promise<string> {
    const id = newId();
    await this.db.prisma.cluster.createMany({ data: await this.newRow(id, release) });
    return id;
  }

  /** These, unless they have been claimed meanwhile, or all. */
  async retireFromPool(ids?: string[]): Promise<void> {
    const where = { id: ids && { in: ids }, tenantId: null, deletedAt: null };
    await this.db.prisma.cluster.updateMany({ where, data: { deletedAt: nowIn(this.db) } });
  }

  private async newRow(id: string, { versionName, release, source }: Release): Promise<Prisma.ClusterCreateManyInput> {
    const keys = this.db.cipher.encrypt(id, await createClusterKeys(id));
    return { id, name: id, versionName, release, source, keys, createdAt: nowIn(this.db) };
  }
}
