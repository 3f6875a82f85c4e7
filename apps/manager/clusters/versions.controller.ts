import { Controller, Get } from '@nestjs/common';
import { clusterVersion, type ClusterVersion } from '#libs/contract/clusters';
import { pageOf, type Page } from '#libs/contract/common';
import { Operation } from '../http/operation.ts';
import { VersionsService } from './versions.service.ts';

@Controller('v1/versions')
export class VersionsController {
  constructor(private readonly versions: VersionsService) {}

  @Get()
  @Operation({ summary: 'List the Kubernetes versions on offer', needs: 'sign-in', returns: pageOf(clusterVersion) })
  async listVersions(): Promise<Page<ClusterVersion>> {
    return { items: await this.versions.list() };
  }
}
