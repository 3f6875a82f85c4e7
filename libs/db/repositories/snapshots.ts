import type { PageQuery } from '#libs/contract/common';
import type { ClusterRecord } from '#libs/domain/cluster';
import { RequestRefused } from '#libs/domain/refusal';
import type { SnapshotReason, SnapshotRecord } from '#libs/domain/snapshot';
import type { Prisma } from '../generated/client.ts';
import { nowIn, type Connection, type Queries } from '../postgres/connection.ts';
import { pageBy } from '../postgres/paging.ts';
import { storable } from '../postgres/storable.ts';
import { LONGEST_MESSAGE, newSnapshot } from './clusters/changes.ts';

const NOT_DELETED = { state: { not: 'Deleting' } } as const;

/** Keeps a snapshot from deletion until the transaction ends, by when an operation's row must name it. */
export async function holdSnapshot(prisma: Queries, id: string): Promise<void> {
  const found = await prisma.$executeRaw`SELECT FROM "Snapshot" WHERE id = ${id} AND state = 'Ready' FOR SHARE`;
  if (found === 0) throw new RequestRefused(`The snapshot "${id}" has been deleted.`, true);
}

export class Snapshots {
  constructor(private readonly db: Connection) {}

  /** Not one that is being deleted. */
  async find(id: string): Promise<SnapshotRecord | undefined> {
    return (await this.select({ where: { id, ...NOT_DELETED } }))[0];
  }

  page(tenantId: string, clusterId: string | undefined, query: PageQuery): Promise<SnapshotRecord[]> {
    return this.select(pageBy('id', query, { tenantId, clusterId, ...NOT_DELETED }));
  }

  /** Newest first. */
  ofCluster(clusterId: string, reason: SnapshotReason): Promise<SnapshotRecord[]> {
    return this.select({ where: { clusterId, reason, ...NOT_DELETED }, orderBy: { createdAt: 'desc' } });
  }

  count(like: Partial<Pick<SnapshotRecord, 'tenantId' | 'reason' | 'state'>>): Promise<number> {
    return this.db.prisma.snapshot.count({ where: { ...NOT_DELETED, ...like } });
  }

  countOfVersion(name: string): Promise<number> {
    return this.db.prisma.snapshot.count({ where: { origin: { path: ['versionName'], equals: name } } });
  }

  /** Makes the row of one that an operation takes for itself, unless it has done so already. */
  async ensure(record: ClusterRecord, id: string, reason: SnapshotReason): Promise<void> {
    const data = newSnapshot(record, id, reason, nowIn(this.db));
    await this.db.prisma.snapshot.createMany({ data, skipDuplicates: true });
  }

  markBegun(id: string, store: string): Promise<void> {
    return this.updateUntaken(id, { store });
  }

  markReady(id: string, summary: Pick<SnapshotRecord, 'checksum' | 'bytes' | 'objects'>): Promise<void> {
    return this.updateUntaken(id, { state: 'Ready', message: null, ...summary });
  }

  markFailed(id: string, cause: string): Promise<void> {
    return this.updateUntaken(id, { state: 'Failed', message: storable(cause, LONGEST_MESSAGE) });
  }

  /** Orders their deletion, except for those that a running operation uses. Resolves to the ids of those. */
  requestDeletion(ids: string[]): Promise<string[]> {
    if (ids.length === 0) return Promise.resolve([]);
    return this.db.atomically(async (prisma) => {
      // It waits for any transaction that holds one, whose operation the next statement then sees.
      await prisma.$executeRaw`SELECT FROM "Snapshot" WHERE id = ANY(${ids}) ORDER BY id FOR UPDATE`;
      const used = await prisma.$queryRaw<{ id: string }[]>`
        SELECT DISTINCT used.id FROM "Operation" o, unnest(ARRAY[o.id, o."snapshotId", o."safetySnapshotId"]) AS used(id)
        WHERE o.state = 'Running' AND used.id = ANY(${ids})`;
      const notIn = used.map(({ id }) => id);
      await prisma.snapshot.updateMany({ where: { id: { in: ids, notIn } }, data: { state: 'Deleting' } });
      return notIn;
    });
  }

  /** For a tenant that has no clusters, and so no operations. */
  async requestDeletionOfAll(tenantId: string): Promise<void> {
    await this.db.prisma.snapshot.updateMany({ where: { tenantId }, data: { state: 'Deleting' } });
  }

  expired(): Promise<SnapshotRecord[]> {
    return this.select({ where: { expiresAt: { lt: nowIn(this.db) }, ...NOT_DELETED } });
  }

  beingDeleted(): Promise<SnapshotRecord[]> {
    return this.select({ where: { state: 'Deleting' } });
  }

  /** Once its file is gone. */
  async remove(id: string): Promise<void> {
    await this.db.prisma.snapshot.deleteMany({ where: { id } });
  }

  private async updateUntaken(id: string, data: Prisma.SnapshotUpdateManyMutationInput): Promise<void> {
    await this.db.prisma.snapshot.updateMany({ where: { id, state: { in: ['Pending', 'Failed'] } }, data });
  }

  private async select(query: Prisma.SnapshotFindManyArgs): Promise<SnapshotRecord[]> {
    return (await this.db.prisma.snapshot.findMany(query)) as SnapshotRecord[];
  }
}
