import { Injectable } from '@nestjs/common';
import type { Cluster } from '#libs/contract/clusters';
import type { PageQuery } from '#libs/contract/common';
import { hasSettled } from '#libs/contract/settled';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import {
  addOnsOf,
  asRecord,
  asSummary,
  phaseOf,
  WITH_NAMES,
  type ClusterRecord,
  type ClusterSummary,
} from '#libs/domain/cluster';
import { Database } from '#libs/db/database';
import type { Tenant } from '#libs/db/generated/client';
import { pageBy } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';
import { Settings } from '../settings.ts';
import { showCluster } from './show-cluster.ts';

const isSettled = (record: ClusterRecord | undefined): boolean =>
  !record || hasSettled({ phase: phaseOf(record), addOns: addOnsOf(record) });

/** Finds clusters, and waits for them. */
@Injectable()
export class ClustersService {
  constructor(
    private readonly database: Database,
    private readonly directory: ClusterDirectory,
    private readonly settings: Settings,
  ) {}

  async lookUp(tenant: Tenant, name: string): Promise<ClusterRecord | undefined> {
    const where = { tenantId_name: { tenantId: tenant.id, name } };
    const row = await this.database.prisma.cluster.findUnique({ where, ...WITH_NAMES });
    return row ? asRecord(row) : undefined;
  }

  async find(tenant: Tenant, name: string): Promise<ClusterRecord> {
    const record = await this.lookUp(tenant, name);
    if (!record) throw new Problem(404, `The tenant "${tenant.name}" has no cluster "${name}".`);
    return record;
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

  async showSettled(record: ClusterRecord, seconds: number): Promise<Cluster> {
    return showCluster(await this.stillThere(record, seconds), this.settings);
  }

  async stillThere(record: ClusterRecord, seconds: number): Promise<ClusterRecord> {
    const settled = await this.settled(record, seconds);
    if (!settled) throw new Problem(404, `The cluster "${record.name}" has been deleted.`);
    return settled;
  }

  /** The cluster once it has become what is wanted, or when the time is up. Undefined if it is gone. */
  async settled(record: ClusterRecord, seconds: number): Promise<ClusterRecord | undefined> {
    if (seconds === 0 || isSettled(record)) return record;
    await this.directory.refresh(record.id);
    return this.directory.waitFor(record.id, isSettled, seconds * 1000);
  }
}
