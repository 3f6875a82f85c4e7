import { Body, Controller, Delete, Get, Patch, Post, Query } from '@nestjs/common';
import { pageOf, pageQuery, type Page, type PageQuery } from '#libs/contract/common';
import {
  createTenant,
  tenant,
  updateTenant,
  type CreateTenant,
  type Tenant,
  type UpdateTenant,
} from '#libs/contract/tenants';
import { Caller, Granted, type Grant, type Principal } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { showTenant, TenantsService } from './tenants.service.ts';

@Controller('v1/tenants')
export class TenantsController {
  constructor(private readonly tenants: TenantsService) {}

  @Post()
  @Operation({ summary: 'Create a tenant', needs: 'platform', status: 201, returns: tenant })
  createTenant(@Body({ schema: createTenant }) body: CreateTenant): Promise<Tenant> {
    return this.tenants.create(body);
  }

  @Get()
  @Operation({ summary: 'List the tenants that you have a role in', needs: 'sign-in', returns: pageOf(tenant) })
  listTenants(@Caller() caller: Principal, @Query({ schema: pageQuery }) query: PageQuery): Promise<Page<Tenant>> {
    return this.tenants.list(caller, query);
  }

  @Get(':tenant')
  @Operation({ summary: 'Read a tenant', needs: 'view', returns: tenant })
  getTenant(@Granted() grant: Grant): Tenant {
    return showTenant(grant.tenant);
  }

  @Patch(':tenant')
  @Operation({ summary: "Change a tenant's budget", needs: 'platform', returns: tenant })
  updateTenant(@Granted() grant: Grant, @Body({ schema: updateTenant }) body: UpdateTenant): Promise<Tenant> {
    return this.tenants.update(grant.tenant, body);
  }

  @Delete(':tenant')
  @Operation({ summary: 'Delete a tenant that has no clusters', needs: 'platform', status: 204 })
  deleteTenant(@Granted() grant: Grant): Promise<void> {
    return this.tenants.delete(grant.tenant);
  }
}
