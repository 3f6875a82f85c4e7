import { Injectable } from '@nestjs/common';
import type { Page, PageQuery } from '#libs/contract/common';
import type { Snapshot } from '#libs/contract/snapshots';
import { phaseOf, type ClusterRecord } from '#libs/domain/cluster';
import { Database } from '#libs/db/database';
import type { Snapshot as SnapshotRow, Tenant } from '#libs/db/generated/client';
import { oneAtATime } from '#libs/db/one-at-a-time';
import { newSnapshot, originIn, PendingSnapshots } from '#libs/db/snapshots';
import { describeError } from '#libs/runtime/errors';
import { Damaged, verifySnapshot } from '#libs/snapshot/format';
import { SnapshotStores } from '#libs/snapshot/stores/open';
import { requireAlive, requireIdle } from '../clusters/rules.ts';
import { pageBy, toPage } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';

const MOST_MANUAL = 100;

export const showSnapshot = (row: SnapshotRow): Snapshot => ({
  id: row.id,
  cluster: row.clusterName,
  clusterId: row.clusterId,
  version: originIn(row).versionName,
  reason: row.reason,
  state: row.state,
  message: row.message ?? undefined,
  objects: row.objects ?? undefined,
  bytes: row.bytes ?? undefined,
  checksum: row.checksum ?? undefined,
  createdAt: row.createdAt.toISOString(),
  expiresAt: row.expiresAt?.toISOString(),
});

@Injectable()
export class SnapshotsService {
  constructor(
    private readonly database: Database,
    private readonly pending: PendingSnapshots,
    private readonly stores: SnapshotStores,
  ) {}

  order(tenant: Tenant, record: ClusterRecord): Promise<SnapshotRow> {
    requireAlive(record);
    requireIdle(record);
    if (phaseOf(record) === 'Pending' && !record.endpoint)
      throw new Problem(409, `The cluster "${record.name}" is still starting.`);
    return oneAtATime(this.database, `snapshots ${tenant.id}`, async ({ snapshot }) => {
      const count = await snapshot.count({
        where: { tenantId: tenant.id, reason: 'manual', state: { not: 'Deleting' } },
      });
      if (count >= MOST_MANUAL)
        throw new Problem(403, `A tenant may keep ${MOST_MANUAL} snapshots of its own taking. Delete some.`);
      return snapshot.create({ data: newSnapshot(record, 'manual') });
    });
  }

  async list({ id: tenantId }: Tenant, query: PageQuery, clusterId?: string): Promise<Page<Snapshot>> {
    const rows = await this.database.prisma.snapshot.findMany(
      pageBy('id', query, { tenantId, clusterId, state: { not: 'Deleting' as const } }),
    );
    return toPage(rows.map(showSnapshot), query, ({ id }) => id);
  }

  /** Waits up to `seconds` for one that is yet to be taken. */
  async find({ id: tenantId }: Tenant, id: string, seconds = 0): Promise<SnapshotRow> {
    const row = await this.database.prisma.snapshot.findFirst({ where: { id, tenantId, state: { not: 'Deleting' } } });
    if (!row) throw Problem.inField(404, 'snapshot', `The tenant has none with the id "${id}".`);
    if (row.state !== 'Pending' || seconds === 0) return row;
    await this.pending.refresh(id);
    await this.pending.waitFor(id, (still) => !still, seconds * 1000);
    return (await this.database.prisma.snapshot.findUnique({ where: { id } })) ?? row;
  }

  /** A snapshot whose file has just been read, and is whole. */
  async verified(tenant: Tenant, id: string, field: string): Promise<SnapshotRow> {
    const row = await this.find(tenant, id, 20);
    if (row.state !== 'Ready')
      throw Problem.inField(409, field, `That snapshot is ${row.state}. Choose one that is Ready.`);
    try {
      await verifySnapshot((await this.stores.at(row.store ?? '')).read(id), row.checksum ?? '');
    } catch (error) {
      if (error instanceof Damaged)
        throw Problem.inField(
          422,
          field,
          `That snapshot is damaged or missing, and nothing was touched. ${error.message}.`,
        );
      throw new Problem(503, `Cannot read the snapshot: ${describeError(error)}.`);
    }
    return row;
  }

  async delete(tenant: Tenant, id: string): Promise<void> {
    const { state } = await this.find(tenant, id);
    if (state === 'Pending') throw new Problem(409, 'That snapshot is being taken. Wait until it is Ready.');
    await this.database.prisma.snapshot.updateMany({ where: { id }, data: { state: 'Deleting' } });
  }
}
