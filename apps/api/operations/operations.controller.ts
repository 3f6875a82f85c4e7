import { Body, Controller, Param, Post, Query } from '@nestjs/common';
import { cluster, type Cluster } from '#libs/contract/clusters';
import { waitQuery, type WaitQuery } from '#libs/contract/common';
import { rotateRequest, type RotateRequest } from '#libs/contract/operations';
import { restoreRequest, type RestoreRequest } from '#libs/contract/snapshots';
import { Granted, type Grant } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { ChangesService } from '../clusters/changes.service.ts';
import { ClustersService } from '../clusters/clusters.service.ts';
import { WHEN_BUSY, WHEN_READING_A_SNAPSHOT } from '../clusters/failures.ts';

@Controller('v1/tenants/:tenant/clusters/:cluster')
export class OperationsController {
  constructor(
    private readonly clusters: ClustersService,
    private readonly changes: ChangesService,
  ) {}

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
    return this.clusters.showSettled(await this.changes.restore(grant, record, body), wait);
  }

  @Post('rotate')
  @Operation({ summary: "Replace a cluster's CAs and signing key", needs: 'admin', returns: cluster, fails: WHEN_BUSY })
  async rotateCluster(
    @Granted() { tenant }: Grant,
    @Param('cluster') name: string,
    @Body({ schema: rotateRequest }) body: RotateRequest,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
  ): Promise<Cluster> {
    return this.clusters.showSettled(await this.changes.rotate(await this.clusters.find(tenant, name), body), wait);
  }
}
