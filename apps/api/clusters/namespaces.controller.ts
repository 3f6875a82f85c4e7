import { Controller, Get, Param, Query } from '@nestjs/common';
import { namespaceMapping, type NamespaceMapping } from '#libs/contract/clusters';
import { pageOf, pageQuery, type Page, type PageQuery } from '#libs/contract/common';
import { Granted, type Grant } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { ClustersService } from './clusters.service.ts';

@Controller('v1/tenants/:tenant/clusters/:cluster/namespaces')
export class NamespacesController {
  constructor(private readonly clusters: ClustersService) {}

  @Get()
  @Operation({
    summary: 'List namespaces with their super namespaces',
    needs: 'view',
    returns: pageOf(namespaceMapping),
  })
  async listNamespaces(
    @Granted() { tenant }: Grant,
    @Param('cluster') cluster: string,
    @Query({ schema: pageQuery }) query: PageQuery,
  ): Promise<Page<NamespaceMapping>> {
    return this.clusters.listNamespaces(await this.clusters.find(tenant, cluster), query);
  }
}
