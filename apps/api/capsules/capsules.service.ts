import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Activity } from '#libs/db/activity';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import type { ClusterRecord } from '#libs/domain/cluster';
import { canTakeRequests, requireAccepted } from '#libs/domain/lifecycle';
import type { TenantRecord } from '#libs/domain/tenant';
import { withTenantClient } from '#libs/tenant/client';
import { clusterProblem } from '../clusters/cluster-problem.ts';
import { ClustersService } from '../clusters/clusters.service.ts';
import { Problem } from '../http/problem.ts';
import { Capsules } from './capsules.ts';

@Injectable()
export class CapsulesService {
  constructor(
    private readonly clusters: ClustersService,
    private readonly directory: ClusterDirectory,
    private readonly activity: Activity,
  ) {}

  /** Like a call through the gateway, this wakes the cluster, and keeps it awake while it lasts. */
  async with<T>(tenant: TenantRecord, cluster: string, work: (capsules: Capsules) => Promise<T>): Promise<T> {
    const record = await this.awake(await this.clusters.find(tenant, cluster));
    const end = this.activity.begin(record.id);
    try {
      return await withTenantClient(this.directory, record, (client) => work(new Capsules(client)));
    } catch (error) {
      throw clusterProblem(error);
    } finally {
      end();
    }
  }

  private async awake(record: ClusterRecord): Promise<ClusterRecord> {
    requireAccepted(record, 'wake');
    if (!isDeepStrictEqual(record, this.directory.get(record.id))) await this.directory.refresh(record.id);
    const now = await this.directory.wakeForUse(record.id);
    if (!now || !canTakeRequests(now))
      throw new Problem(503, `The cluster "${record.name}" is not up. Its conditions say why.`);
    return now;
  }
}
