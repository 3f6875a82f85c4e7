import { Body, Controller, Get, Param, Patch } from '@nestjs/common';
import { clusterVersion, updateVersion, type ClusterVersion, type UpdateVersion } from '#libs/contract/clusters';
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

  @Patch(':version')
  @Operation({ summary: "Set the size of a version's pool", needs: 'platform', returns: clusterVersion })
  updateVersion(
    @Param('version') name: string,
    @Body({ schema: updateVersion }) body: UpdateVersion,
  ): Promise<ClusterVersion> {
    return this.versions.update(name, body);
  }
}
