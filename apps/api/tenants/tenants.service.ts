import { Injectable } from '@nestjs/common';
import type { WithNotices } from '#libs/contract/apply';
import type { Amounts } from '#libs/contract/budgets';
import type { Page, PageQuery } from '#libs/contract/common';
import type { CreateTenant, Tenant, UpdateTenant } from '#libs/contract/tenants';
import { budgetOf } from '#libs/domain/cluster';
import { Database } from '#libs/db/database';
import type { Prisma, Tenant as TenantRow } from '#libs/db/generated/client';
import { oneAtATime } from '#libs/db/one-at-a-time';
import { newId } from '#libs/domain/tokens';
import type { ApplyRules } from '../apply/merge.ts';
import { type Said, settingsToWrite } from '../apply/write.ts';
import { visibleTenants, type Principal } from '../auth/access.ts';
import { pageBy, toPage } from '../http/paging.ts';
import { etagOf, type Precondition } from '../http/preconditions.ts';
import { Problem } from '../http/problem.ts';
import { LeftVolumes } from '#libs/tenant/left-volumes';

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

const counted = (count: number, noun: string): string =>
  count === 0 ? '' : `${count} ${noun}${count === 1 ? '' : 's'}`;

const APPLY_RULES: ApplyRules = {
  maps: ['budget'],
  limits: { budget: 'the new amount, or budget: {}', template: 'template: null' },
};

const settingsOf = ({ budget, templateName, namespaces }: TenantRow): UpdateTenant => ({
  budget: budget as Amounts,
  template: templateName ?? undefined,
  namespaces,
});

type Written = WithNotices<{ row: TenantRow; isNew: boolean }>;

@Injectable()
export class TenantsService {
  constructor(
    private readonly database: Database,
    private readonly leftVolumes: LeftVolumes,
  ) {}

  async create({ name, ...request }: CreateTenant): Promise<TenantRow> {
    const refuseNamesake: Precondition = (etag) => {
      if (etag) throw Problem.inField(409, 'name', `The tenant "${name}" exists already. Choose another name.`);
    };
    return (await this.put(name, request, refuseNamesake)).row;
  }

  put(name: string, request: UpdateTenant, precondition: Precondition, said?: Said): Promise<Written> {
    return this.write(name, precondition, (before) =>
      settingsToWrite(request, said, before && { settings: settingsOf(before), applied: before.applied }, APPLY_RULES),
    );
  }

  /** What runs already is not stopped by a lower budget. */
  async update(tenant: TenantRow, request: UpdateTenant, precondition: Precondition): Promise<TenantRow> {
    const patched = (before: TenantRow | null): { settings: UpdateTenant } => {
      const current = settingsOf(before ?? tenant);
      return { settings: { ...current, ...request, budget: { ...current.budget, ...request.budget } } };
    };
    return (await this.write(tenant.name, precondition, patched)).row;
  }

  async list(caller: Principal, query: PageQuery): Promise<Page<Tenant>> {
    const rows = await this.database.prisma.tenant.findMany(pageBy('name', query, { id: visibleTenants(caller) }));
    return toPage(rows.map(showTenant), query, ({ name }) => name);
  }

  /** Its snapshots and retained volumes go only with `purge`. */
  async delete({ id, name }: TenantRow, purge: boolean): Promise<void> {
    const { prisma } = this.database;
    const hasClusters = new Problem(409, `The tenant "${name}" still has clusters. Delete them first.`);
    if (await prisma.cluster.count({ where: { tenantId: id } })) throw hasClusters;
    const snapshots = await prisma.snapshot.count({ where: { tenantId: id, state: 'Ready' } });
    const volumes = await this.leftVolumes.listNow(id);
    const kept = [counted(snapshots, 'snapshot'), counted(volumes.length, 'retained volume')]
      .filter(Boolean)
      .join(' and ');
    if (kept && !purge)
      throw Problem.inField(
        409,
        'purge',
        `The tenant "${name}" still has ${kept}, which would be destroyed. To do so, add --purge, or ?purge=true by REST.`,
      );
    for (const volume of volumes) await this.leftVolumes.destroy(volume);
    await prisma.$transaction(async ({ tenant, snapshot }) => {
      const { count } = await tenant.deleteMany({ where: { id, clusters: { none: {} } } });
      if (count === 0) throw hasClusters;
      await snapshot.updateMany({ where: { tenantId: id }, data: { state: 'Deleting' } });
    });
  }

  /** What `decide` leaves out of the settings goes back to its default. */
  private write(
    name: string,
    precondition: Precondition,
    decide: (before: TenantRow | null) => WithNotices<{ settings: UpdateTenant; applied?: string[] }>,
  ): Promise<Written> {
    return oneAtATime(this.database, 'tenants', async (transaction) => {
      const before = await transaction.tenant.findUnique({ where: { name } });
      precondition(before ? etagOf(before) : undefined);
      const { settings, applied, notices } = decide(before);
      await requireUsable(transaction, name, settings);
      const { budget = {}, template: templateName = null, namespaces = [] } = settings;
      const fields = { budget, templateName, namespaces, applied };
      const row = await transaction.tenant.upsert({
        where: { name },
        create: { id: newId(), name, ...fields },
        update: fields,
      });
      if (before) await disown(transaction, row);
      return { row, isNew: !before, notices };
    });
  }
}
