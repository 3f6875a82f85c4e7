import { Injectable } from '@nestjs/common';
import type { Page, PageQuery } from '#libs/contract/common';
import type { CreateTenant, Tenant, UpdateTenant } from '#libs/contract/tenants';
import { budgetOf } from '#libs/db/cluster-record';
import { Database } from '#libs/db/database';
import type { Tenant as TenantRow } from '#libs/db/generated/client';
import { newId } from '#libs/db/tokens';
import { visibleTenants, type Principal } from '../auth/access.ts';
import { pageBy, toPage } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';

export const showTenant = ({ name, id, budget, createdAt }: TenantRow): Tenant => ({
  name,
  id,
  budget: budgetOf({ budget }),
  createdAt: createdAt.toISOString(),
});

@Injectable()
export class TenantsService {
  constructor(private readonly database: Database) {}

  async create({ name, budget }: CreateTenant): Promise<Tenant> {
    const data = { id: newId(), name, budget };
    const [created] = await this.database.prisma.tenant.createManyAndReturn({ data, skipDuplicates: true });
    if (!created) throw Problem.inField(409, 'name', `The tenant "${name}" exists already. Choose another name.`);
    return showTenant(created);
  }

  async list(caller: Principal, query: PageQuery): Promise<Page<Tenant>> {
    const rows = await this.database.prisma.tenant.findMany(pageBy('name', query, { id: visibleTenants(caller) }));
    return toPage(rows.map(showTenant), query, ({ name }) => name);
  }

  /** What runs already is not stopped by a lower budget. */
  async update({ id }: TenantRow, { budget = {} }: UpdateTenant): Promise<Tenant> {
    const { prisma } = this.database;
    await prisma.$executeRaw`UPDATE "Tenant" SET budget = budget || ${JSON.stringify(budget)}::jsonb WHERE id = ${id}`;
    return showTenant(await prisma.tenant.findUniqueOrThrow({ where: { id } }));
  }

  async delete({ id, name }: TenantRow): Promise<void> {
    const { count } = await this.database.prisma.tenant.deleteMany({ where: { id, clusters: { none: {} } } });
    if (count === 0) throw new Problem(409, `The tenant "${name}" still has clusters. Delete them first.`);
  }
}
