import { Body, Controller, Delete, Get, Param, Patch, Post, Put, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { type ApplyQuery, applyQuery, type WithNotices, withNotices } from '#libs/contract/apply';
import { name as validName, pageOf, pageQuery, type Page, type PageQuery } from '#libs/contract/common';
import {
  createTenant,
  type CreateTenant,
  type DeleteTenantQuery,
  deleteTenantQuery,
  tenant,
  type Tenant,
  updateTenant,
  type UpdateTenant,
} from '#libs/contract/tenants';
import type { TenantRecord } from '#libs/domain/tenant';
import { Applying, type Said } from '../apply/write.ts';
import { Caller, Granted, type Grant, type Principal } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { etagOf, Preconditions, type Precondition } from '../http/preconditions.ts';
import { showTenant, TenantsService } from './tenants.service.ts';

function answer(row: TenantRecord, reply: FastifyReply): Tenant {
  reply.header('etag', etagOf(row));
  return showTenant(row);
}

@Controller('v1/tenants')
export class TenantsController {
  constructor(private readonly tenants: TenantsService) {}

  @Post()
  @Operation({
    summary: 'Create a tenant',
    needs: 'platform',
    status: 201,
    returns: tenant,
    fails: { 409: 'The name is taken, or a namespace acts for another tenant.' },
  })
  async createTenant(
    @Body({ schema: createTenant }) body: CreateTenant,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Tenant> {
    return answer(await this.tenants.create(body), reply);
  }

  @Get()
  @Operation({ summary: 'List the tenants that you have a role in', needs: 'sign-in', returns: pageOf(tenant) })
  listTenants(@Caller() caller: Principal, @Query({ schema: pageQuery }) query: PageQuery): Promise<Page<Tenant>> {
    return this.tenants.list(caller, query);
  }

  @Get(':tenant')
  @Operation({ summary: 'Read a tenant', needs: 'view', returns: tenant })
  getTenant(@Granted() grant: Grant, @Res({ passthrough: true }) reply: FastifyReply): Tenant {
    return answer(grant.tenant, reply);
  }

  @Put(':tenant')
  @Operation({
    summary: 'Create a tenant, or make it as described',
    needs: 'platform',
    returns: withNotices(tenant),
    mayCreate: true,
    fails: { 409: 'A namespace acts for another tenant.' },
  })
  async putTenant(
    @Param('tenant', { schema: validName }) name: string,
    @Body({ schema: updateTenant.prefault({}) }) body: UpdateTenant,
    @Query({ schema: applyQuery }) _query: ApplyQuery,
    @Applying() said: Said,
    @Preconditions() precondition: Precondition,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<WithNotices<Tenant>> {
    const { row, isNew, notices } = await this.tenants.put(name, body, precondition, said);
    return { ...answer(row, reply.status(isNew ? 201 : 200)), notices };
  }

  @Patch(':tenant')
  @Operation({
    summary: 'Change a tenant',
    needs: 'platform',
    returns: tenant,
    fails: { 409: 'A namespace acts for another tenant.' },
  })
  async updateTenant(
    @Granted() grant: Grant,
    @Body({ schema: updateTenant }) body: UpdateTenant,
    @Preconditions() precondition: Precondition,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Tenant> {
    return answer(await this.tenants.update(grant.tenant, body, precondition), reply);
  }

  @Delete(':tenant')
  @Operation({
    summary: 'Delete a tenant that has no clusters',
    needs: 'platform',
    status: 204,
    fails: {
      409: 'It still has clusters, or without purge snapshots or retained volumes.',
      503: 'The super cluster does not answer.',
    },
  })
  deleteTenant(
    @Granted() grant: Grant,
    @Query({ schema: deleteTenantQuery }) { purge }: DeleteTenantQuery,
    @Preconditions() precondition: Precondition,
  ): Promise<void> {
    return this.tenants.delete(grant.tenant, purge, precondition);
  }
}
