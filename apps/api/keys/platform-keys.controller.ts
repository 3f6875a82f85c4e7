import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { pageOf, pageQuery, type Page, type PageQuery } from '#libs/contract/common';
import {
  apiKey,
  createPlatformKey,
  newApiKey,
  type ApiKey,
  type CreatePlatformKey,
  type NewApiKey,
} from '#libs/contract/keys';
import { Caller, type Principal } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { KeysService } from './keys.service.ts';

@Controller('v1/keys')
export class PlatformKeysController {
  constructor(private readonly keys: KeysService) {}

  @Post()
  @Operation({
    summary: "Issue a platform administrator's API key",
    needs: 'platform',
    status: 201,
    returns: newApiKey,
    fails: { 403: 'There are too many keys.' },
  })
  createPlatformKey(
    @Caller() { platform }: Required<Principal>,
    @Body({ schema: createPlatformKey }) body: CreatePlatformKey,
  ): Promise<NewApiKey> {
    return this.keys.create(null, platform, { ...body, role: 'admin' });
  }

  @Get()
  @Operation({ summary: "List platform administrators' keys", needs: 'platform', returns: pageOf(apiKey) })
  listPlatformKeys(@Query({ schema: pageQuery }) query: PageQuery): Promise<Page<ApiKey>> {
    return this.keys.list(null, query);
  }

  @Delete(':id')
  @Operation({
    summary: 'Revoke such a key, and the kubeconfigs that it issued',
    needs: 'platform',
    status: 204,
    fails: { 409: 'It is the last way in for a platform administrator.' },
  })
  revokePlatformKey(@Param('id') id: string): Promise<void> {
    return this.keys.revoke(null, id);
  }
}
