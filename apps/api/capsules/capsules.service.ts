import { Injectable } from '@nestjs/common';
import { Activity } from '#libs/db/activity';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import type { ClusterRecord } from '#libs/domain/cluster';
import { Database } from '#libs/db/database';
import type { Tenant } from '#libs/db/generated/client';
import { wake } from '#libs/db/sleep';
import { ClustersService } from '../clusters/clusters.service.ts';
import { requireAlive } from '../clusters/rules.ts';
import { Problem } from '../http/problem.ts';
import { asProblem, withTenantClient } from '#libs/tenant/client';
import { Capsules } from './capsules.ts';

const HOLD_MS = 25_000;

const isUp = (record: ClusterRecord | undefined): boolean =>
  Boolean(record?.conditions.ControlPlaneReady?.status && record.conditions.SyncerReady && !record.sleep);

@Injectable()
export class CapsulesService {
  constructor(
    private readonly clusters: ClustersService,
    private readonly database: Database,
    private readonly directory: ClusterDirectory,
    private readonly activity: Activity,
  ) {}

  /** Like a call through the gateway, this wakes the cluster, and keeps it awake while it lasts. */
  async with<T>(tenant: Tenant, cluster: string, work: (capsules: Capsules) => Promise<T>): Promise<T> {
    const record = await this.awake(await this.clusters.find(tenant, cluster));
    const end = this.activity.begin(record.id);
    try {
      return await withTenantClient(this.directory, record, (client) => work(new Capsules(client)));
    } catch (error) {
      throw asProblem(error);
    } finally {
      end();
    }
  }

  private async awake(record: ClusterRecord): Promise<ClusterRecord> {
    requireAlive(record);
    if (isUp(record)) return record;
    await wake(this.database, record);
    await this.directory.refresh(record.id);
    const now = await this.directory.waitFor(record.id, isUp, HOLD_MS);
    if (!now || !isUp(now)) throw new Problem(503, `The cluster "${record.name}" is not up. Its conditions say why.`);
    return now;
  }
}
