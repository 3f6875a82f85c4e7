import { Injectable } from '@nestjs/common';
import type { Cluster, NamespaceMapping } from '#libs/contract/clusters';
import type { Page, PageQuery } from '#libs/contract/common';
import { hasSettled } from '#libs/contract/settled';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import { Database } from '#libs/db/database';
import { addOnsOf, type ClusterRecord, type ClusterSummary } from '#libs/domain/cluster';
import { phaseOf } from '#libs/domain/lifecycle';
import type { TenantRecord } from '#libs/domain/tenant';
import { toPage } from '../http/paging.ts';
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

  lookUp(tenant: TenantRecord, name: string): Promise<ClusterRecord | undefined> {
    return this.database.clusters.find(tenant.id, name);
  }

  async find(tenant: TenantRecord, name: string): Promise<ClusterRecord> {
    const record = await this.lookUp(tenant, name);
    if (!record) throw new Problem(404, `The tenant "${tenant.name}" has no cluster "${name}".`);
    return record;
  }

  async listOf(tenant: TenantRecord, query: PageQuery): Promise<Page<Cluster>> {
    return toPage(this.showAll(await this.database.clusters.pageByName(tenant.id, query)), query, ({ name }) => name);
  }

  /** Of these tenants, or of all. */
  async listAcross(tenantIds: string[] | undefined, query: PageQuery): Promise<Page<Cluster>> {
    return toPage(this.showAll(await this.database.clusters.pageById(tenantIds, query)), query, ({ id }) => id);
  }

  async listNamespaces({ id }: ClusterRecord, query: PageQuery): Promise<Page<NamespaceMapping>> {
    return toPage(await this.database.namespaces.page(id, query), query, ({ name }) => name);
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

  private showAll(records: ClusterSummary[]): Cluster[] {
    return records.map((record) => showCluster(record, this.settings));
  }
}
