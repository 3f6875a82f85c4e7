import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { cluster, type Cluster } from '#libs/contract/clusters';
import { newestFirstQuery, pageOf, waitQuery, type Page, type PageQuery, type WaitQuery } from '#libs/contract/common';
import { listedOperation, rotateRequest, type ListedOperation, type RotateRequest } from '#libs/contract/operations';
import { restoreRequest, type RestoreRequest } from '#libs/contract/snapshots';
import { Granted, type Grant } from '../auth/access.ts';
import { ClustersService } from '../clusters/clusters.service.ts';
import { WHEN_BUSY, WHEN_READING_A_SNAPSHOT } from '../clusters/failures.ts';
import { Operation } from '../http/operation.ts';
import { OperationsService } from './operations.service.ts';

@Controller('v1/tenants/:tenant/clusters/:cluster')
export class OperationsController {
  constructor(
    private readonly clusters: ClustersService,
    private readonly operations: OperationsService,
  ) {}

  @Get('operations')
  @Operation({ summary: "List a cluster's operations, newest first", needs: 'view', returns: pageOf(listedOperation) })
  async listOperations(
    @Granted() { tenant }: Grant,
    @Param('cluster') name: string,
    @Query({ schema: newestFirstQuery }) query: PageQuery,
  ): Promise<Page<ListedOperation>> {
    return this.operations.list(await this.clusters.find(tenant, name), query);
  }

  @Post('restore')
  @Operation({
    summary: 'Put a cluster back as it was at one of its snapshots',
    needs: 'admin',
    returns: cluster,
    fails: { ...WHEN_BUSY, ...WHEN_READING_A_SNAPSHOT },
  })
  async restoreCluster(
    @Granted() grant: Grant,
    @Param('cluster') name: string,
    @Body({ schema: restoreRequest }) body: RestoreRequest,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
  ): Promise<Cluster> {
    const record = await this.clusters.find(grant.tenant, name);
    return this.clusters.showSettled(await this.operations.restore(grant, record, body), wait);
  }

  @Post('rotate')
  @Operation({ summary: "Replace a cluster's CAs and signing key", needs: 'admin', returns: cluster, fails: WHEN_BUSY })
  async rotateCluster(
    @Granted() grant: Grant,
    @Param('cluster') name: string,
    @Body({ schema: rotateRequest }) body: RotateRequest,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
  ): Promise<Cluster> {
    return this.clusters.showSettled(
      await this.operations.rotate(grant, await this.clusters.find(grant.tenant, name), body),
      wait,
    );
  }
}
