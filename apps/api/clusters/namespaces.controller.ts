import { Controller, Get, Param, Query } from '@nestjs/common';
import { namespaceMapping, type NamespaceMapping } from '#libs/contract/clusters';
import { pageOf, pageQuery, type Page, type PageQuery } from '#libs/contract/common';
import { Database } from '#libs/db/database';
import { Granted, type Grant } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { pageBy, toPage } from '../http/paging.ts';
import { ClustersService } from './clusters.service.ts';

@Controller('v1/tenants/:tenant/clusters/:cluster/namespaces')
export class NamespacesController {
  constructor(
    private readonly clusters: ClustersService,
    private readonly database: Database,
  ) {}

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
    const { id: clusterId } = await this.clusters.find(tenant, cluster);
    const page = pageBy('name', query, { clusterId });
    const rows = await this.database.prisma.namespaceMapping.findMany({ ...page, omit: { clusterId: true } });
    return toPage(rows, query, ({ name }) => name);
  }
}
