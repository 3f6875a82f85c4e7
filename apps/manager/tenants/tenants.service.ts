import { Injectable } from '@nestjs/common';
import type { Page, PageQuery } from '#libs/contract/common';
import type { CreateTenant, Tenant } from '#libs/contract/tenants';
import { Database } from '#libs/db/database';
import type { Tenant as TenantRow } from '#libs/db/generated/client';
import { newId } from '#libs/db/tokens';
import { visibleTenants, type Principal } from '../auth/access.ts';
import { pageBy, toPage } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';

export const showTenant = ({ name, id, createdAt }: TenantRow): Tenant => ({
  name,
  id,
  createdAt: createdAt.toISOString(),
});

@Injectable()
export class TenantsService {
  constructor(private readonly database: Database) {}

  async create({ name }: CreateTenant): Promise<Tenant> {
    const data = { id: newId(), name };
    const [created] = await this.database.prisma.tenant.createManyAndReturn({ data, skipDuplicates: true });
    if (!created) throw Problem.inField(409, 'name', `The tenant "${name}" exists already. Choose another name.`);
    return showTenant(created);
  }

  async list(caller: Principal, query: PageQuery): Promise<Page<Tenant>> {
    const rows = await this.database.prisma.tenant.findMany(pageBy('name', query, { id: visibleTenants(caller) }));
    return toPage(rows.map(showTenant), query, ({ name }) => name);
  }

  async delete({ id, name }: TenantRow): Promise<void> {
    const { count } = await this.database.prisma.tenant.deleteMany({ where: { id, clusters: { none: {} } } });
    if (count === 0) throw new Problem(409, `The tenant "${name}" still has clusters. Delete them first.`);
  }
}
