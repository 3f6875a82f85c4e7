import { Body, Controller, Param, Post, Query } from '@nestjs/common';
import { cluster, type Cluster } from '#libs/contract/clusters';
import { waitQuery, type WaitQuery } from '#libs/contract/common';
import { sleepRequest, type SleepRequest } from '#libs/contract/sleep';
import { Granted, type Grant } from '../auth/access.ts';
import { ClustersService } from '../clusters/clusters.service.ts';
import { Operation } from '../http/operation.ts';
import { SleepService } from './sleep.service.ts';

@Controller('v1/tenants/:tenant/clusters/:cluster')
export class SleepController {
  constructor(
    private readonly clusters: ClustersService,
    private readonly sleep: SleepService,
  ) {}

  @Post('sleep')
  @Operation({
    summary: "Stop a cluster's pods and its control plane, and keep its data",
    needs: 'edit',
    returns: cluster,
    fails: {
      409: 'Pods would be lost, or the cluster is in an operation or being deleted.',
      503: 'The cluster does not answer, so what would be lost is unknown.',
    },
  })
  async sleepCluster(
    @Granted() grant: Grant,
    @Param('cluster') name: string,
    @Body({ schema: sleepRequest }) { force }: SleepRequest,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
  ): Promise<Cluster> {
    return this.sleep.putToSleep(grant, await this.clusters.find(grant.tenant, name), force, wait);
  }

  @Post('wake')
  @Operation({
    summary: 'Wake a cluster, as any kubectl call does',
    needs: 'view',
    returns: cluster,
    fails: { 409: 'The cluster has failed, or is being deleted.' },
  })
  async wakeCluster(
    @Granted() { tenant }: Grant,
    @Param('cluster') name: string,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
  ): Promise<Cluster> {
    return this.sleep.wake(await this.clusters.find(tenant, name), wait);
  }
}
