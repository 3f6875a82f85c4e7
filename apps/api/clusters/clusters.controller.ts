import { Body, Controller, Delete, Get, Param, Patch, Post, Put, Query, Res } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { applyQuery, type WithNotices, withNotices } from '#libs/contract/apply';
import * as contract from '#libs/contract/clusters';
import type { Cluster, CreateCluster, PutCluster, UpdateCluster } from '#libs/contract/clusters';
import {
  name as validName,
  pageOf,
  pageQuery,
  waitQuery,
  type Page,
  type PageQuery,
  type WaitQuery,
} from '#libs/contract/common';
import type { ClusterRecord } from '#libs/domain/cluster';
import { Applying, type Said } from '../apply/write.ts';
import { Caller, Granted, visibleTenants, type Grant, type Principal } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { Preconditions, type Precondition } from '../http/preconditions.ts';
import { Settings } from '../settings.ts';
import { ChangesService } from './changes.service.ts';
import { ClustersService } from './clusters.service.ts';
import { CreationService } from './creation.service.ts';
import { WHEN_CHANGING, WHEN_CREATING } from './failures.ts';
import { PutService } from './put.service.ts';
import { clusterEtag } from './rules.ts';
import { showCluster } from './show-cluster.ts';

const ALL = 'tenants/:tenant/clusters';
const ONE = `${ALL}/:cluster`;
const returns = contract.cluster;

@Controller('v1')
export class ClustersController {
  constructor(
    private readonly clusters: ClustersService,
    private readonly creation: CreationService,
    private readonly changes: ChangesService,
    private readonly documents: PutService,
    private readonly settings: Settings,
  ) {}

  @Post(ALL)
  @Operation({ summary: 'Create a cluster', needs: 'edit', status: 201, returns, fails: WHEN_CREATING })
  async createCluster(
    @Granted() grant: Grant,
    @Body({ schema: contract.createCluster }) body: CreateCluster,
    @Query({ schema: waitQuery }) query: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Cluster> {
    const record = await this.creation.create(grant, body);
    reply.header('location', `/v1/tenants/${grant.tenant.name}/clusters/${record.name}`);
    return this.answer(record, query, reply);
  }

  @Get('clusters')
  @Operation({ summary: 'List the clusters of all your tenants', needs: 'sign-in', returns: pageOf(returns) })
  listAllClusters(@Caller() caller: Principal, @Query({ schema: pageQuery }) query: PageQuery): Promise<Page<Cluster>> {
    return this.clusters.listAcross(visibleTenants(caller), query);
  }

  @Get(ALL)
  @Operation({ summary: "List a tenant's clusters", needs: 'view', returns: pageOf(returns) })
  listClusters(@Granted() { tenant }: Grant, @Query({ schema: pageQuery }) query: PageQuery): Promise<Page<Cluster>> {
    return this.clusters.listOf(tenant, query);
  }

  @Get(ONE)
  @Operation({ summary: 'Read a cluster', needs: 'view', returns })
  async getCluster(
    @Granted() { tenant }: Grant,
    @Param('cluster') name: string,
    @Query({ schema: waitQuery }) query: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Cluster> {
    return this.answer(await this.clusters.find(tenant, name), query, reply);
  }

  @Put(ONE)
  @Operation({
    summary: 'Create a cluster, or make it as described',
    needs: 'edit',
    returns: withNotices(returns),
    mayCreate: true,
    fails: { ...WHEN_CREATING, ...WHEN_CHANGING },
  })
  async putCluster(
    @Granted() grant: Grant,
    @Param('cluster', { schema: validName }) name: string,
    @Body({ schema: contract.putCluster.prefault({}) }) body: PutCluster,
    @Query({ schema: waitQuery.extend(applyQuery.shape) }) query: WaitQuery,
    @Applying() said: Said,
    @Preconditions() precondition: Precondition,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<WithNotices<Cluster>> {
    const { record, isNew, notices } = await this.documents.put(grant, name, body, precondition, said);
    return { ...(await this.answer(record, query, reply.status(isNew ? 201 : 200))), notices };
  }

  @Patch(ONE)
  @Operation({ summary: 'Change or upgrade a cluster', needs: 'edit', returns, fails: WHEN_CHANGING })
  async updateCluster(
    @Granted() grant: Grant,
    @Param('cluster') name: string,
    @Body({ schema: contract.updateCluster }) body: UpdateCluster,
    @Query({ schema: waitQuery }) query: WaitQuery,
    @Preconditions() precondition: Precondition,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Cluster> {
    const record = await this.clusters.find(grant.tenant, name);
    return this.answer(await this.changes.update(grant, record, body, precondition), query, reply);
  }

  @Delete(ONE)
  @ApiResponse({ status: 202, description: 'It is being deleted', standardSchema: returns })
  @Operation({
    summary: 'Delete a cluster: 200 once it is gone, and 202 before',
    needs: 'admin',
    returns,
    fails: { 409: 'It is protected, or a VirtualCluster owns it.' },
  })
  async deleteCluster(
    @Granted() grant: Grant,
    @Param('cluster') name: string,
    @Query({ schema: waitQuery }) { wait }: WaitQuery,
    @Preconditions() precondition: Precondition,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Cluster> {
    const record = await this.changes.delete(grant, await this.clusters.find(grant.tenant, name), precondition);
    const remaining = await this.clusters.settled(record, wait);
    if (remaining) reply.status(202);
    return showCluster(remaining ?? record, this.settings);
  }

  private async answer(record: ClusterRecord, { wait }: WaitQuery, reply: FastifyReply): Promise<Cluster> {
    const settled = await this.clusters.stillThere(record, wait);
    reply.header('etag', clusterEtag(settled));
    return showCluster(settled, this.settings);
  }
}
