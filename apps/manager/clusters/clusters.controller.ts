import { Body, Controller, Delete, Get, Param, Patch, Post, Query, Res } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import * as contract from '#libs/contract/clusters';
import type { Cluster, CreateCluster, UpdateCluster } from '#libs/contract/clusters';
import { pageOf, pageQuery, waitQuery, type Page, type PageQuery, type WaitQuery } from '#libs/contract/common';
import { Caller, Granted, visibleTenants, type Grant, type Principal } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { toPage } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';
import { Settings } from '../settings.ts';
import { ClustersService } from './clusters.service.ts';
import { showCluster } from './show-cluster.ts';

const ALL = 'tenants/:tenant/clusters';
const ONE = `${ALL}/:cluster`;
const returns = contract.cluster;

@Controller('v1')
export class ClustersController {
  constructor(
    private readonly clusters: ClustersService,
    private readonly settings: Settings,
  ) {}

  @Post(ALL)
  @Operation({ summary: 'Create a cluster', needs: 'edit', status: 201, returns })
  async createCluster(
    @Granted() { tenant }: Grant,
    @Body({ schema: contract.createCluster }) body: CreateCluster,
    @Query({ schema: waitQuery }) query: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Cluster> {
    const record = await this.clusters.create(tenant, body);
    reply.header('location', `/v1/tenants/${tenant.name}/clusters/${record.name}`);
    return this.clusters.showSettled(record, query.wait);
  }

  @Get('clusters')
  @Operation({ summary: 'List the clusters of all your tenants', needs: 'sign-in', returns: pageOf(returns) })
  async listAllClusters(
    @Caller() caller: Principal,
    @Query({ schema: pageQuery }) query: PageQuery,
  ): Promise<Page<Cluster>> {
    const records = await this.clusters.listAcross(visibleTenants(caller), query);
    return toPage(
      records.map((record) => showCluster(record, this.settings)),
      query,
      ({ id }) => id,
    );
  }

  @Get(ALL)
  @Operation({ summary: "List a tenant's clusters", needs: 'view', returns: pageOf(returns) })
  async listClusters(
    @Granted() { tenant }: Grant,
    @Query({ schema: pageQuery }) query: PageQuery,
  ): Promise<Page<Cluster>> {
    const records = await this.clusters.listOf(tenant, query);
    return toPage(
      records.map((record) => showCluster(record, this.settings)),
      query,
      ({ name }) => name,
    );
  }

  @Get(ONE)
  @Operation({ summary: 'Read a cluster', needs: 'view', returns })
  async getCluster(
    @Granted() { tenant }: Grant,
    @Param('cluster') name: string,
    @Query({ schema: waitQuery }) query: WaitQuery,
  ): Promise<Cluster> {
    return this.clusters.showSettled(await this.clusters.find(tenant, name), query.wait);
  }

  @Patch(ONE)
  @Operation({ summary: 'Change a cluster', needs: 'edit', returns })
  async updateCluster(
    @Granted() { tenant, role }: Grant,
    @Param('cluster') name: string,
    @Body({ schema: contract.updateCluster }) body: UpdateCluster,
    @Query({ schema: waitQuery }) query: WaitQuery,
  ): Promise<Cluster> {
    if (body.quota && role !== 'admin') throw Problem.inField(403, 'quota', 'Changing it needs the role admin.');
    return this.clusters.showSettled(
      await this.clusters.update(await this.clusters.find(tenant, name), body),
      query.wait,
    );
  }

  @Delete(ONE)
  @ApiResponse({ status: 202, description: 'It is being deleted', standardSchema: returns })
  @Operation({ summary: 'Delete a cluster: 200 once it is gone, and 202 before', needs: 'admin', returns })
  async deleteCluster(
    @Granted() { tenant }: Grant,
    @Param('cluster') name: string,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Cluster> {
    const record = await this.clusters.delete(await this.clusters.find(tenant, name));
    const remaining = await this.clusters.settled(record, wait);
    if (remaining) reply.status(202);
    return showCluster(remaining ?? record, this.settings);
  }
}
