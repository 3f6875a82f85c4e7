import { Body, Controller, Delete, Get, Param, Post, Query, Res } from '@nestjs/common';
import { ApiProduces } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { pageOf, pageQuery, type Page, type PageQuery } from '#libs/contract/common';
import {
  createKubeconfig,
  credential,
  kubeconfig,
  type CreateKubeconfig,
  type Credential,
} from '#libs/contract/kubeconfigs';
import { Granted, type Grant } from '../auth/access.ts';
import { ClustersService } from '../clusters/clusters.service.ts';
import { Operation } from '../http/operation.ts';
import { KubeconfigsService } from './kubeconfigs.service.ts';

@Controller('v1/tenants/:tenant/clusters/:cluster/kubeconfigs')
export class KubeconfigsController {
  constructor(
    private readonly clusters: ClustersService,
    private readonly kubeconfigs: KubeconfigsService,
  ) {}

  @Post()
  @ApiProduces('application/yaml')
  @Operation({
    summary: 'Issue a kubeconfig. Location names its credential',
    needs: 'view',
    status: 201,
    returns: kubeconfig,
    fails: {
      403: 'The role is above your own, or you hold too many kubeconfigs.',
      409: 'The cluster is being deleted.',
    },
  })
  async createKubeconfig(
    @Granted() grant: Grant,
    @Param('cluster') name: string,
    @Body({ schema: createKubeconfig }) body: CreateKubeconfig,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string> {
    const { id, text } = await this.kubeconfigs.issue(grant, await this.clusters.find(grant.tenant, name), body);
    reply
      .type('application/yaml')
      .header('location', `/v1/tenants/${grant.tenant.name}/clusters/${name}/kubeconfigs/${id}`);
    return text;
  }

  @Get()
  @Operation({ summary: 'List kubeconfigs, without their secrets', needs: 'view', returns: pageOf(credential) })
  async listKubeconfigs(
    @Granted() grant: Grant,
    @Param('cluster') name: string,
    @Query({ schema: pageQuery }) query: PageQuery,
  ): Promise<Page<Credential>> {
    return this.kubeconfigs.list(grant, await this.clusters.find(grant.tenant, name), query);
  }

  @Delete(':id')
  @Operation({ summary: 'Revoke a kubeconfig, and end its connections', needs: 'view', status: 204 })
  async revokeKubeconfig(
    @Granted() grant: Grant,
    @Param('cluster') name: string,
    @Param('id') id: string,
  ): Promise<void> {
    await this.kubeconfigs.revoke(grant, await this.clusters.find(grant.tenant, name), id);
  }
}
