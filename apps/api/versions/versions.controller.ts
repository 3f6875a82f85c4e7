import { Body, Controller, Delete, Get, Param, Patch, Put, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { type ApplyQuery, applyQuery, type WithNotices, withNotices } from '#libs/contract/apply';
import { pageOf, type Page } from '#libs/contract/common';
import { clusterVersion, putVersion, updateVersion } from '#libs/contract/versions';
import type { ClusterVersion, PutVersion, UpdateVersion } from '#libs/contract/versions';
import { Applying, type Said } from '../apply/write.ts';
import { Operation } from '../http/operation.ts';
import { showVersion, VersionsService } from './versions.service.ts';

@Controller('v1/versions')
export class VersionsController {
  constructor(private readonly versions: VersionsService) {}

  @Get()
  @Operation({ summary: 'List the Kubernetes versions on offer', needs: 'sign-in', returns: pageOf(clusterVersion) })
  async listVersions(): Promise<Page<ClusterVersion>> {
    return { items: (await this.versions.list()).map(showVersion) };
  }

  @Get(':version')
  @Operation({ summary: 'Read a version', needs: 'sign-in', returns: clusterVersion })
  async getVersion(@Param('version') name: string): Promise<ClusterVersion> {
    return showVersion(await this.versions.find(name));
  }

  @Put(':version')
  @Operation({
    summary: 'Add a version, or change its release',
    needs: 'platform',
    returns: withNotices(clusterVersion),
    mayCreate: true,
    fails: { 409: 'A ClusterVersion owns it.', 422: 'Its programs cannot be had.' },
  })
  async putVersion(
    @Param('version') name: string,
    @Body({ schema: putVersion }) body: PutVersion,
    @Query({ schema: applyQuery }) _query: ApplyQuery,
    @Applying() said: Said,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<WithNotices<ClusterVersion>> {
    const { row, isNew, notices } = await this.versions.put(name, body, { said });
    if (isNew) reply.status(201);
    return { ...showVersion(row), notices };
  }

  @Patch(':version')
  @Operation({
    summary: "Set the size of a version's pool",
    needs: 'platform',
    returns: clusterVersion,
    fails: { 409: 'A ClusterVersion owns it.' },
  })
  async updateVersion(
    @Param('version') name: string,
    @Body({ schema: updateVersion }) body: UpdateVersion,
  ): Promise<ClusterVersion> {
    return showVersion(await this.versions.update(name, body));
  }

  @Delete(':version')
  @Operation({
    summary: 'Withdraw a version that nothing uses',
    needs: 'platform',
    status: 204,
    fails: { 409: 'It is the default, is in use, or a ClusterVersion owns it.' },
  })
  deleteVersion(@Param('version') name: string): Promise<void> {
    return this.versions.delete(name);
  }
}
