import { Controller, Delete, Get, Param, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { pageOf, pageQuery, waitQuery, type Page, type PageQuery, type WaitQuery } from '#libs/contract/common';
import { snapshot, type Snapshot } from '#libs/contract/snapshots';
import { Granted, type Grant } from '../auth/access.ts';
import { ClustersService } from '../clusters/clusters.service.ts';
import { WHEN_BUSY } from '../clusters/failures.ts';
import { Operation } from '../http/operation.ts';
import { showSnapshot, SnapshotsService } from './snapshots.service.ts';

@Controller('v1/tenants/:tenant')
export class SnapshotsController {
  constructor(
    private readonly clusters: ClustersService,
    private readonly snapshots: SnapshotsService,
  ) {}

  @Post('clusters/:cluster/snapshots')
  @Operation({
    summary: "Take a snapshot of a cluster's objects",
    needs: 'edit',
    status: 201,
    returns: snapshot,
    fails: { 403: 'The tenant has too many snapshots.', ...WHEN_BUSY },
  })
  async createSnapshot(
    @Granted() { tenant, principal }: Grant,
    @Param('cluster') name: string,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Snapshot> {
    const id = await this.snapshots.order(tenant, await this.clusters.find(tenant, name), principal.name);
    reply.header('location', `/v1/tenants/${tenant.name}/snapshots/${id}`);
    return showSnapshot(await this.snapshots.find(tenant, id, wait));
  }

  @Get('clusters/:cluster/snapshots')
  @Operation({ summary: "List a cluster's snapshots", needs: 'view', returns: pageOf(snapshot) })
  async listClusterSnapshots(
    @Granted() { tenant }: Grant,
    @Param('cluster') name: string,
    @Query({ schema: pageQuery }) query: PageQuery,
  ): Promise<Page<Snapshot>> {
    return this.snapshots.list(tenant, query, (await this.clusters.find(tenant, name)).id);
  }

  @Get('snapshots')
  @Operation({
    summary: "List a tenant's snapshots, those of deleted clusters too",
    needs: 'view',
    returns: pageOf(snapshot),
  })
  listSnapshots(@Granted() { tenant }: Grant, @Query({ schema: pageQuery }) query: PageQuery): Promise<Page<Snapshot>> {
    return this.snapshots.list(tenant, query);
  }

  @Get('snapshots/:id')
  @Operation({ summary: 'Read a snapshot', needs: 'view', returns: snapshot })
  async getSnapshot(
    @Granted() { tenant }: Grant,
    @Param('id') id: string,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
  ): Promise<Snapshot> {
    return showSnapshot(await this.snapshots.find(tenant, id, wait));
  }

  @Delete('snapshots/:id')
  @Operation({
    summary: 'Delete a snapshot',
    needs: 'admin',
    status: 204,
    fails: { 409: 'It is being taken, or an operation uses it.' },
  })
  deleteSnapshot(@Granted() { tenant }: Grant, @Param('id') id: string): Promise<void> {
    return this.snapshots.delete(tenant, id);
  }
}
