import { Injectable } from '@nestjs/common';
import type { Page, PageQuery } from '#libs/contract/common';
import type { Snapshot } from '#libs/contract/snapshots';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import { Database } from '#libs/db/database';
import type { ClusterRecord } from '#libs/domain/cluster';
import { isBeforeItsSnapshot } from '#libs/domain/operation';
import type { SnapshotRecord } from '#libs/domain/snapshot';
import type { TenantRecord } from '#libs/domain/tenant';
import { describeError } from '#libs/runtime/errors';
import { Damaged, verifySnapshot } from '#libs/snapshot/format';
import { SnapshotStores } from '#libs/snapshot/stores/open';
import { toPage } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';

const MOST_MANUAL = 100;

export const showSnapshot = (row: SnapshotRecord): Snapshot => ({
  id: row.id,
  cluster: row.clusterName,
  clusterId: row.clusterId,
  version: row.origin.versionName,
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
    private readonly directory: ClusterDirectory,
    private readonly stores: SnapshotStores,
  ) {}

  /** Resolves to its id. */
  order({ id: tenantId }: TenantRecord, { id }: ClusterRecord, by: string): Promise<string> {
    return this.database.oneAtATime(`snapshots ${tenantId}`, async ({ snapshots, clusterRequests }) => {
      if ((await snapshots.count({ tenantId, reason: 'manual' })) >= MOST_MANUAL)
        throw new Problem(403, `A tenant may keep ${MOST_MANUAL} snapshots of its own taking. Delete some.`);
      return clusterRequests.requestSnapshot(id, { by }, 'manual');
    });
  }

  async list(tenant: TenantRecord, query: PageQuery, clusterId?: string): Promise<Page<Snapshot>> {
    const rows = await this.database.snapshots.page(tenant.id, clusterId, query);
    return toPage(rows.map(showSnapshot), query, ({ id }) => id);
  }

  /** Waits up to `seconds` for one that is yet to be taken. */
  async find(tenant: TenantRecord, id: string, seconds = 0): Promise<SnapshotRecord> {
    const row = await this.database.snapshots.find(id);
    if (row?.tenantId !== tenant.id) throw Problem.inField(404, 'snapshot', `The tenant has none with the id "${id}".`);
    if (row.state !== 'Pending' || seconds === 0) return row;
    const isOver = (cluster: ClusterRecord | undefined): boolean =>
      !cluster?.operations.some((operation) => operation.id === id && isBeforeItsSnapshot(operation));
    await this.directory.refresh(row.clusterId);
    await this.directory.waitFor(row.clusterId, isOver, seconds * 1000);
    return (await this.database.snapshots.find(id)) ?? { ...row, state: 'Deleting' };
  }

  /** A snapshot whose file has just been read, and is whole. */
  async verified(tenant: TenantRecord, id: string, field: string): Promise<SnapshotRecord> {
    const row = await this.find(tenant, id, 20);
    if (row.state !== 'Ready')
      throw Problem.inField(409, field, `That snapshot is ${row.state}. Choose one that is Ready.`);
    try {
      await verifySnapshot((await this.stores.at(row.store ?? '')).read(id), row.checksum ?? '');
    } catch (error) {
      // It may have been deleted while it was being read.
      await this.find(tenant, id);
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

  async delete(tenant: TenantRecord, id: string): Promise<void> {
    const { state } = await this.find(tenant, id);
    if (state === 'Pending') throw new Problem(409, 'That snapshot is being taken. Wait until it is Ready.');
    const [used] = await this.database.snapshots.requestDeletion([id]);
    if (used)
      throw new Problem(409, 'An operation uses that snapshot. Wait until it has ended, or delete its cluster.');
  }
}
