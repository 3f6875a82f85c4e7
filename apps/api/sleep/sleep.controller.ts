import { Body, Controller, Param, Post, Query } from '@nestjs/common';
import { cluster, type Cluster } from '#libs/contract/clusters';
import { waitQuery, type WaitQuery } from '#libs/contract/common';
import { sleepRequest, type SleepRequest } from '#libs/contract/sleep';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import { Database } from '#libs/db/database';
import { orderSleep, wake } from '#libs/db/sleep';
import { Granted, type Grant } from '../auth/access.ts';
import { ClustersService } from '../clusters/clusters.service.ts';
import { requireAlive, requireIdle } from '../clusters/rules.ts';
import { Operation } from '../http/operation.ts';
import { Problem } from '../http/problem.ts';
import { asProblem } from '#libs/tenant/client';
import { obstacleToSleep } from '#libs/tenant/sleep-obstacles';

@Controller('v1/tenants/:tenant/clusters/:cluster')
export class SleepController {
  constructor(
    private readonly clusters: ClustersService,
    private readonly database: Database,
    private readonly directory: ClusterDirectory,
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
    @Granted() { tenant }: Grant,
    @Param('cluster') name: string,
    @Body({ schema: sleepRequest }) { force }: SleepRequest,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
  ): Promise<Cluster> {
    const record = await this.clusters.find(tenant, name);
    requireAlive(record);
    requireIdle(record);
    const order = { stopWorkloads: true, force };
    // The reconciler looks again at the last moment. This look gives the caller the reason.
    const obstacle = await obstacleToSleep(this.directory, record, order).catch(async (error: unknown) => {
      // An earlier order may just have stopped its API server.
      if (!(await this.clusters.find(tenant, name)).sleep) throw asProblem(error);
      return undefined;
    });
    if (obstacle) throw new Problem(409, obstacle);
    await orderSleep(this.database, record, order);
    const shown = await this.clusters.showSettled(await this.clusters.find(tenant, name), wait);
    if (shown.sleepObstacle) throw new Problem(409, shown.sleepObstacle);
    return shown;
  }

  @Post('wake')
  @Operation({
    summary: 'Wake a cluster, as any kubectl call does',
    needs: 'view',
    returns: cluster,
    fails: { 409: 'The cluster is being deleted.' },
  })
  async wakeCluster(
    @Granted() { tenant }: Grant,
    @Param('cluster') name: string,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
  ): Promise<Cluster> {
    const record = await this.clusters.find(tenant, name);
    requireAlive(record);
    await wake(this.database, record);
    return this.clusters.showSettled(await this.clusters.find(tenant, name), wait);
  }
}
