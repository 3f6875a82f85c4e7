import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { pageOf, pageQuery, type Page, type PageQuery } from '#libs/contract/common';
import { apiKey, createKey, newApiKey, type ApiKey, type CreateKey, type NewApiKey } from '#libs/contract/keys';
import { Granted, type Grant } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { KeysService } from './keys.service.ts';

@Controller('v1/tenants/:tenant/keys')
export class KeysController {
  constructor(private readonly keys: KeysService) {}

  @Post()
  @Operation({
    summary: 'Issue an API key for this tenant alone',
    needs: 'admin',
    status: 201,
    returns: newApiKey,
    fails: { 403: 'There are too many keys.' },
  })
  createKey(@Granted() grant: Grant, @Body({ schema: createKey }) body: CreateKey): Promise<NewApiKey> {
    return this.keys.create(grant.tenant.id, grant, body);
  }

  @Get()
  @Operation({ summary: "List a tenant's keys", needs: 'admin', returns: pageOf(apiKey) })
  listKeys(@Granted() grant: Grant, @Query({ schema: pageQuery }) query: PageQuery): Promise<Page<ApiKey>> {
    return this.keys.list(grant.tenant.id, query);
  }

  @Delete(':id')
  @Operation({ summary: 'Revoke a key, and the kubeconfigs that it issued', needs: 'admin', status: 204 })
  revokeKey(@Granted() grant: Grant, @Param('id') id: string): Promise<void> {
    return this.keys.revoke(grant.tenant.id, id);
  }
}
