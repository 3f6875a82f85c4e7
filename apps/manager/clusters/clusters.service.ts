import { Injectable } from '@nestjs/common';
import type { CreateCluster, UpdateCluster } from '#libs/contract/clusters';
import type { PageQuery } from '#libs/contract/common';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import { asRecord, budgetOf, phaseOf, WITH_NAMES, type ClusterRecord } from '#libs/db/cluster-record';
import { Database } from '#libs/db/database';
import type { Tenant } from '#libs/db/generated/client';
import { oneAtATime } from '#libs/db/one-at-a-time';
import { newId } from '#libs/db/tokens';
import { createClusterKeys } from '#libs/pki/cluster-keys';
import { pageBy } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';
import { VersionsService } from './versions.service.ts';

const isSettled = (record: ClusterRecord | undefined): boolean => !record || phaseOf(record) === 'Running';

export function requireAlive({ name, deletedAt }: ClusterRecord): void {
  if (deletedAt) throw new Problem(409, `The cluster "${name}" is being deleted. Wait until it is gone.`);
}

/** Records what is wanted of clusters. The reconciler makes it so. */
@Injectable()
export class ClustersService {
  constructor(
    private readonly database: Database,
    private readonly directory: ClusterDirectory,
    private readonly versions: VersionsService,
  ) {}

  async create(tenant: Tenant, { name, version, ...details }: CreateCluster): Promise<ClusterRecord> {
    const { sealer } = this.database;
    const { name: versionName } = await this.versions.resolve(version);
    const id = newId();
    const data = {
      id,
      tenantId: tenant.id,
      name,
      versionName,
      keys: sealer.seal(id, await createClusterKeys(id)),
      ...details,
    };
    const { count } = await oneAtATime(this.database, tenant.id, async (transaction) => {
      const { clusters: most } = budgetOf(tenant);
      if ((await transaction.cluster.count({ where: { tenantId: tenant.id, name: { not: name } } })) >= most) {
        throw new Problem(403, `The tenant's budget allows ${most} clusters. Delete one, or ask for a larger budget.`);
      }
      return transaction.cluster.createMany({ data, skipDuplicates: true });
    });
    const record = await this.find(tenant, name);
    if (count > 0) return record;
    requireAlive(record);
    throw Problem.inField(409, 'name', `The cluster "${name}" exists already. Choose another name.`);
  }

  async find(tenant: Tenant, name: string): Promise<ClusterRecord> {
    const where = { tenantId_name: { tenantId: tenant.id, name } };
    const row = await this.database.prisma.cluster.findUnique({ where, ...WITH_NAMES });
    if (!row) throw new Problem(404, `The tenant "${tenant.name}" has no cluster "${name}".`);
    return asRecord(row);
  }

  async listOf(tenant: Tenant, query: PageQuery): Promise<ClusterRecord[]> {
    const page = pageBy('name', query, { tenantId: tenant.id });
    return (await this.database.prisma.cluster.findMany({ ...page, ...WITH_NAMES })).map(asRecord);
  }

  async listAcross(tenantId: { in: string[] } | undefined, query: PageQuery): Promise<ClusterRecord[]> {
    const page = pageBy('id', query, { tenantId });
    return (await this.database.prisma.cluster.findMany({ ...page, ...WITH_NAMES })).map(asRecord);
  }

  async update(record: ClusterRecord, { version, ...data }: UpdateCluster): Promise<ClusterRecord> {
    requireAlive(record);
    if (version !== undefined && version !== record.versionName) {
      throw Problem.inField(400, 'version', "A cluster's version cannot be changed. Create a new cluster.");
    }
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

  /** The cluster once it has become what is wanted, or when the time is up. Undefined if it is gone. */
  async settled(record: ClusterRecord, seconds: number): Promise<ClusterRecord | undefined> {
    if (seconds === 0 || isSettled(record)) return record;
    await this.directory.refresh(record.id);
    return this.directory.waitFor(record.id, isSettled, seconds * 1000);
  }
}
