import { Injectable } from '@nestjs/common';
import type { Cluster, CreateCluster, UpdateCluster } from '#libs/contract/clusters';
import type { PageQuery } from '#libs/contract/common';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import {
  asRecord,
  asSummary,
  budgetOf,
  phaseOf,
  WITH_NAMES,
  type ClusterRecord,
  type ClusterSummary,
} from '#libs/db/cluster-record';
import { Database } from '#libs/db/database';
import type { Prisma, Tenant } from '#libs/db/generated/client';
import { newCluster } from '#libs/db/new-cluster';
import { oneAtATime } from '#libs/db/one-at-a-time';
import { pageBy } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';
import { Settings } from '../settings.ts';
import { showCluster } from './show-cluster.ts';
import { VersionsService } from './versions.service.ts';

const isSettled = (record: ClusterRecord | undefined): boolean =>
  !record || ['Running', 'Sleeping'].includes(phaseOf(record));

export function requireAlive({ name, deletedAt }: Pick<ClusterRecord, 'name' | 'deletedAt'>): void {
  if (deletedAt) throw new Problem(409, `The cluster "${name}" is being deleted. Wait until it is gone.`);
}

async function requireRoomFor({ cluster }: Prisma.TransactionClient, tenant: Tenant, name: string): Promise<void> {
  const namesake = await cluster.findUnique({ where: { tenantId_name: { tenantId: tenant.id, name } } });
  if (namesake) requireAlive(namesake);
  if (namesake) throw Problem.inField(409, 'name', `The cluster "${name}" exists already. Choose another name.`);
  const { clusters: most } = budgetOf(tenant);
  if ((await cluster.count({ where: { tenantId: tenant.id } })) >= most) {
    throw new Problem(403, `The tenant's budget allows ${most} clusters. Delete one, or ask for a larger budget.`);
  }
}

/** Locks the oldest unclaimed cluster that is in no trouble. One that is still starting is ahead of a new one. */
async function takeFromPool(transaction: Prisma.TransactionClient, versionName: string): Promise<string | undefined> {
  const rows = await transaction.$queryRaw<{ id: string }[]>`
    SELECT id FROM "Cluster"
    WHERE "tenantId" IS NULL AND "deletedAt" IS NULL AND "versionName" = ${versionName}
      AND NOT jsonb_path_exists(conditions, '$.*.status ? (@ == false)')
    ORDER BY "createdAt" LIMIT 1 FOR UPDATE SKIP LOCKED`;
  return rows[0]?.id;
}

/** Records what is wanted of clusters. The reconciler makes it so. */
@Injectable()
export class ClustersService {
  constructor(
    private readonly database: Database,
    private readonly directory: ClusterDirectory,
    private readonly versions: VersionsService,
    private readonly settings: Settings,
  ) {}

  async create(tenant: Tenant, { name, version, ...details }: CreateCluster): Promise<ClusterRecord> {
    if (details.highAvailability && this.settings.driver === 'process') {
      throw Problem.inField(400, 'highAvailability', 'It needs the kubernetes driver: processes share one machine.');
    }
    const { name: versionName } = await this.versions.resolve(version);
    const row = await oneAtATime(this.database, tenant.id, async (transaction) => {
      await requireRoomFor(transaction, tenant, name);
      const data = { tenantId: tenant.id, name, createdAt: new Date(), scheduleCheckedAt: new Date(), ...details };
      const id = !details.highAvailability && (await takeFromPool(transaction, versionName));
      if (id) return transaction.cluster.update({ where: { id }, data, ...WITH_NAMES });
      return transaction.cluster.create({
        data: { ...(await newCluster(this.database, versionName)), ...data },
        ...WITH_NAMES,
      });
    });
    return asRecord(row);
  }

  async find(tenant: Tenant, name: string): Promise<ClusterRecord> {
    const where = { tenantId_name: { tenantId: tenant.id, name } };
    const row = await this.database.prisma.cluster.findUnique({ where, ...WITH_NAMES });
    if (!row) throw new Problem(404, `The tenant "${tenant.name}" has no cluster "${name}".`);
    return asRecord(row);
  }

  async listOf(tenant: Tenant, query: PageQuery): Promise<ClusterSummary[]> {
    const page = pageBy('name', query, { tenantId: tenant.id });
    return (await this.database.prisma.cluster.findMany({ ...page, ...WITH_NAMES, omit: { keys: true } })).map(
      asSummary,
    );
  }

  async listAcross(tenantId: { in: string[] } | undefined, query: PageQuery): Promise<ClusterSummary[]> {
    const page = pageBy('id', query, { tenantId: tenantId ?? { not: null } });
    return (await this.database.prisma.cluster.findMany({ ...page, ...WITH_NAMES, omit: { keys: true } })).map(
      asSummary,
    );
  }

  async update(record: ClusterRecord, { version, ...details }: UpdateCluster): Promise<ClusterRecord> {
    requireAlive(record);
    if (version !== undefined && version !== record.versionName) {
      throw Problem.inField(400, 'version', "A cluster's version cannot be changed. Create a new cluster.");
    }
    const data = { ...details, ...(details.sleepPolicy && { scheduleCheckedAt: new Date(), sleepObstacle: null }) };
    return asRecord(await this.database.prisma.cluster.update({ where: { id: record.id }, data, ...WITH_NAMES }));
  }

  async delete(record: ClusterRecord): Promise<ClusterRecord> {
    const { prisma } = this.database;
    const deletedAt = record.deletedAt ?? new Date();
    await prisma.$transaction([
      prisma.cluster.updateMany({ where: { id: record.id }, data: { deletedAt } }),
      prisma.credential.deleteMany({ where: { clusterId: record.id } }),
    ]);
    return { ...record, deletedAt };
  }

  async showSettled(record: ClusterRecord, seconds: number): Promise<Cluster> {
    const settled = await this.settled(record, seconds);
    if (!settled) throw new Problem(404, `The cluster "${record.name}" has been deleted.`);
    return showCluster(settled, this.settings);
  }

  /** The cluster once it has become what is wanted, or when the time is up. Undefined if it is gone. */
  async settled(record: ClusterRecord, seconds: number): Promise<ClusterRecord | undefined> {
    if (seconds === 0 || isSettled(record)) return record;
    await this.directory.refresh(record.id);
    return this.directory.waitFor(record.id, isSettled, seconds * 1000);
  }
}
