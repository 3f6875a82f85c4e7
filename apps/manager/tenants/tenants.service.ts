import { Injectable } from '@nestjs/common';
import type { Page, PageQuery } from '#libs/contract/common';
import type { CreateTenant, Tenant, UpdateTenant } from '#libs/contract/tenants';
import { budgetOf } from '#libs/db/cluster-record';
import { Database } from '#libs/db/database';
import type { Prisma, Tenant as TenantRow } from '#libs/db/generated/client';
import { oneAtATime } from '#libs/db/one-at-a-time';
import { newId } from '#libs/db/tokens';
import { visibleTenants, type Principal } from '../auth/access.ts';
import { pageBy, toPage } from '../http/paging.ts';
import { etagOf, type Precondition } from '../http/preconditions.ts';
import { Problem } from '../http/problem.ts';

export const showTenant = ({ name, id, budget, templateName, namespaces, createdAt }: TenantRow): Tenant => ({
  name,
  id,
  budget: budgetOf({ budget }),
  template: templateName ?? undefined,
  namespaces,
  createdAt: createdAt.toISOString(),
});

async function requireUsable(
  { tenant, template }: Prisma.TransactionClient,
  name: string,
  request: UpdateTenant,
): Promise<void> {
  if (request.template && !(await template.count({ where: { name: request.template } }))) {
    throw Problem.inField(400, 'template', `There is none named "${request.template}".`);
  }
  const rival = await tenant.findFirst({
    where: { name: { not: name }, namespaces: { hasSome: request.namespaces ?? [] } },
  });
  if (rival) throw Problem.inField(409, 'namespaces', `One of them acts for the tenant "${rival.name}".`);
}

/** A namespace that no longer acts for the tenant leaves its clusters to REST, and loses their kubeconfigs. */
async function disown({ cluster, credential }: Prisma.TransactionClient, { id, namespaces }: TenantRow): Promise<void> {
  const where = { tenantId: id, owner: { not: null, notIn: namespaces } };
  await credential.deleteMany({ where: { cluster: where, username: { startsWith: 'vcm:virtualcluster:' } } });
  await cluster.updateMany({ where, data: { owner: null } });
}

@Injectable()
export class TenantsService {
  constructor(private readonly database: Database) {}

  async create({ name, ...request }: CreateTenant): Promise<TenantRow> {
    const refuseNamesake: Precondition = (etag) => {
      if (etag) throw Problem.inField(409, 'name', `The tenant "${name}" exists already. Choose another name.`);
    };
    return (await this.put(name, request, refuseNamesake)).row;
  }

  /** What is left out goes back to its default. */
  put(name: string, request: UpdateTenant, precondition: Precondition): Promise<{ row: TenantRow; isNew: boolean }> {
    return this.write(name, { template: null, namespaces: [], ...request }, precondition, () => ({}));
  }

  /** What runs already is not stopped by a lower budget. */
  async update({ name }: TenantRow, request: UpdateTenant, precondition: Precondition): Promise<TenantRow> {
    return (await this.write(name, request, precondition, (before) => before?.budget as object)).row;
  }

  async list(caller: Principal, query: PageQuery): Promise<Page<Tenant>> {
    const rows = await this.database.prisma.tenant.findMany(pageBy('name', query, { id: visibleTenants(caller) }));
    return toPage(rows.map(showTenant), query, ({ name }) => name);
  }

  async delete({ id, name }: TenantRow): Promise<void> {
    await this.database.prisma.$transaction(async ({ tenant, snapshot }) => {
      const { count } = await tenant.deleteMany({ where: { id, clusters: { none: {} } } });
      if (count === 0) throw new Problem(409, `The tenant "${name}" still has clusters. Delete them first.`);
      await snapshot.updateMany({ where: { tenantId: id }, data: { state: 'Deleting' } });
    });
  }

  private write(
    name: string,
    request: UpdateTenant,
    precondition: Precondition,
    baseBudget: (before: TenantRow | null) => object,
  ): Promise<{ row: TenantRow; isNew: boolean }> {
    return oneAtATime(this.database, 'tenants', async (transaction) => {
      const before = await transaction.tenant.findUnique({ where: { name } });
      precondition(before ? etagOf(before) : undefined);
      await requireUsable(transaction, name, request);
      const fields = {
        budget: { ...baseBudget(before), ...request.budget },
        templateName: request.template,
        namespaces: request.namespaces,
      };
      const row = await transaction.tenant.upsert({
        where: { name },
        create: { id: newId(), name, ...fields },
        update: fields,
      });
      if (before) await disown(transaction, row);
      return { row, isNew: !before };
    });
  }
}
