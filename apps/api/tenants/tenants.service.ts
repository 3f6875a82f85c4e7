import { Injectable } from '@nestjs/common';
import type { WithNotices } from '#libs/contract/apply';
import type { Page, PageQuery } from '#libs/contract/common';
import type { Me } from '#libs/contract/session';
import type { CreateTenant, Tenant, UpdateTenant } from '#libs/contract/tenants';
import { Database, type Transaction } from '#libs/db/database';
import { budgetOf } from '#libs/domain/budget';
import type { TenantRecord } from '#libs/domain/tenant';
import { describeError } from '#libs/runtime/errors';
import { LeftVolumes } from '#libs/tenant/left-volumes';
import type { ApplyRules } from '../apply/merge.ts';
import { type Said, settingsToWrite } from '../apply/write.ts';
import { visibleTenants, type Principal } from '../auth/access.ts';
import { toPage } from '../http/paging.ts';
import { etagOf, type Precondition } from '../http/preconditions.ts';
import { Problem } from '../http/problem.ts';

export const showTenant = ({ name, id, budget, templateName, namespaces, createdAt }: TenantRecord): Tenant => ({
  name,
  id,
  budget: budgetOf({ budget }),
  template: templateName ?? undefined,
  namespaces,
  createdAt: createdAt.toISOString(),
});

async function requireUsable({ tenants, templates }: Transaction, name: string, request: UpdateTenant): Promise<void> {
  if (request.template && !(await templates.find(request.template)))
    throw Problem.inField(400, 'template', `There is none named "${request.template}".`);
  const rival = (await tenants.withNamespaces(request.namespaces ?? [])).find((each) => each.name !== name);
  if (rival) throw Problem.inField(409, 'namespaces', `One of them acts for the tenant "${rival.name}".`);
}

const hasBeenDeleted = (name: string): Problem => new Problem(404, `The tenant "${name}" has been deleted.`);

const counted = (count: number, noun: string): string =>
  count === 0 ? '' : `${count} ${noun}${count === 1 ? '' : 's'}`;

const APPLY_RULES: ApplyRules = {
  maps: ['budget'],
  limits: { budget: 'the new amount, or budget: {}', template: 'template: null' },
};

const settingsOf = ({ budget, templateName, namespaces }: TenantRecord): UpdateTenant => ({
  budget,
  template: templateName ?? undefined,
  namespaces,
});

type Written = WithNotices<{ row: TenantRecord; isNew: boolean }>;

@Injectable()
export class TenantsService {
  constructor(
    private readonly database: Database,
    private readonly leftVolumes: LeftVolumes,
  ) {}

  async create({ name, ...request }: CreateTenant): Promise<TenantRecord> {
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
  async update(tenant: TenantRecord, request: UpdateTenant, precondition: Precondition): Promise<TenantRecord> {
    const patched = (before: TenantRecord | null): { settings: UpdateTenant } => {
      if (before?.id !== tenant.id) throw hasBeenDeleted(tenant.name);
      const current = settingsOf(before);
      return { settings: { ...current, ...request, budget: { ...current.budget, ...request.budget } } };
    };
    return (await this.write(tenant.name, precondition, patched)).row;
  }

  async list(caller: Principal, query: PageQuery): Promise<Page<Tenant>> {
    const rows = await this.database.tenants.page(visibleTenants(caller), query);
    return toPage(rows.map(showTenant), query, ({ name }) => name);
  }

  async rolesOf({ platform, roles }: Principal): Promise<Me['tenants']> {
    return (await this.database.tenants.withIds([...roles.keys()])).flatMap(({ id, name }) => {
      const standing = platform ?? roles.get(id);
      return standing ? { name, role: standing.role } : [];
    });
  }

  /** Its snapshots and retained volumes go only with `purge`. */
  delete({ id, name }: TenantRecord, purge: boolean, precondition: Precondition): Promise<void> {
    return this.database.oneAtATime('tenants', async ({ tenants, clusters, snapshots }) => {
      const row = await tenants.lock(name);
      if (row?.id !== id) throw hasBeenDeleted(name);
      precondition(etagOf(row));
      if (await clusters.count(id))
        throw new Problem(409, `The tenant "${name}" still has clusters. Delete them first.`);
      const volumes = await this.leftVolumes.listNow(id).catch((error: unknown) => {
        throw new Problem(503, `Cannot ask the super cluster for the tenant's volumes: ${describeError(error)}.`);
      });
      const ready = await snapshots.count({ tenantId: id, state: 'Ready' });
      const kept = [counted(ready, 'snapshot'), counted(volumes.length, 'retained volume')]
        .filter(Boolean)
        .join(' and ');
      if (kept && !purge)
        throw Problem.inField(
          409,
          'purge',
          `The tenant "${name}" still has ${kept}, which would be destroyed. To do so, add --purge, or ?purge=true by REST.`,
        );
      for (const volume of volumes) await this.leftVolumes.destroy(volume);
      await tenants.remove(id);
      await snapshots.requestDeletionOfAll(id);
    });
  }

  /** What `decide` leaves out of the settings goes back to its default. */
  private write(
    name: string,
    precondition: Precondition,
    decide: (before: TenantRecord | null) => WithNotices<{ settings: UpdateTenant; applied?: string[] }>,
  ): Promise<Written> {
    return this.database.oneAtATime('tenants', async (transaction) => {
      const before = await transaction.tenants.find(name);
      precondition(before ? etagOf(before) : undefined);
      const { settings, applied, notices } = decide(before);
      await requireUsable(transaction, name, settings);
      const { budget = {}, template: templateName = null, namespaces = [] } = settings;
      const row = await transaction.tenants.save(name, { budget, templateName, namespaces, applied });
      if (before) await transaction.clusterRequests.disownOutside(row.id, namespaces);
      return { row, isNew: !before, notices };
    });
  }
}
