import { Injectable } from '@nestjs/common';
import type { WithNotices } from '#libs/contract/apply';
import type { Page, PageQuery } from '#libs/contract/common';
import { selectsNodes } from '#libs/contract/placement';
import type { PutTemplate, Template, TemplateSpec } from '#libs/contract/templates';
import { Database } from '#libs/db/database';
import type { TemplateRecord, TenantRecord } from '#libs/domain/tenant';
import type { ApplyRules } from '../apply/merge.ts';
import { type Said, settingsToWrite } from '../apply/write.ts';
import { visibleTenants, type Principal } from '../auth/access.ts';
import { toPage } from '../http/paging.ts';
import { etagOf, type Precondition } from '../http/preconditions.ts';
import { Problem } from '../http/problem.ts';
import { VersionsService } from '../versions/versions.service.ts';

/** Templates and add-ons change one at a time, so that none comes to refer to one that is gone. */
export const CATALOGUE_LOCK = 'templates';

export const showTemplate = (row: TemplateRecord, { platform }: Principal): Template => ({
  name: row.name,
  ...row.spec,
  // It names the labels and taints of real nodes.
  ...(!platform && { placement: undefined }),
  tenants: platform && row.tenants,
});

const APPLY_RULES: ApplyRules = { limits: { quota: 'quota: {}', placement: 'placement: {}' } };

const noSuchTemplate = (name: string): Problem => new Problem(404, `There is no template "${name}".`);

@Injectable()
export class TemplatesService {
  constructor(
    private readonly database: Database,
    private readonly versions: VersionsService,
  ) {}

  async usableBy(tenant: TenantRecord, name: string): Promise<TemplateSpec> {
    const row = await this.database.templates.find(name, [tenant]);
    if (!row)
      throw Problem.inField(
        400,
        'template',
        `The tenant may use none named "${name}". GET /v1/templates lists those that it may.`,
      );
    return row.spec;
  }

  async list(caller: Principal, query: PageQuery): Promise<Page<Template>> {
    const rows = await this.database.templates.page(query, await this.tenantsOf(caller));
    return toPage(
      rows.map((row) => showTemplate(row, caller)),
      query,
      ({ name }) => name,
    );
  }

  async find(caller: Principal, name: string): Promise<TemplateRecord> {
    const row = await this.database.templates.find(name, await this.tenantsOf(caller));
    if (!row) throw noSuchTemplate(name);
    return row;
  }

  async put(
    name: string,
    request: PutTemplate,
    precondition: Precondition,
    said: Said,
  ): Promise<WithNotices<{ row: TemplateRecord; isNew: boolean }>> {
    if (request.version) await this.versions.resolve(request.version);
    return this.database.oneAtATime(CATALOGUE_LOCK, async ({ templates, addOns, clusters }) => {
      const before = await templates.find(name);
      precondition(before ? etagOf(before) : undefined);
      const stored = before && { settings: { ...before.spec, tenants: before.tenants }, applied: before.applied };
      const { settings, applied, notices } = settingsToWrite(request, said, stored, APPLY_RULES);
      const { tenants, ...given } = settings;
      if (!selectsNodes(given.placement) && (given.nodeView === 'dedicated' || (await clusters.countDedicated(name))))
        throw Problem.inField(400, 'placement.nodeSelector', 'Its clusters have dedicated nodes. Select them.');
      for (const [index, use] of given.addOns.entries()) {
        if (await addOns.has(use)) continue;
        throw Problem.inField(
          400,
          `addOns.${index}`,
          `There is no add-on ${use.name} ${use.version}. Define it first.`,
        );
      }
      return {
        row: await templates.save({ name, tenants, spec: given, applied }),
        isNew: !before,
        notices,
      };
    });
  }

  delete(name: string, precondition: Precondition): Promise<void> {
    return this.database.oneAtATime(CATALOGUE_LOCK, async ({ templates }) => {
      const row = await templates.find(name);
      if (!row) throw noSuchTemplate(name);
      precondition(etagOf(row));
      if (!(await templates.removeIfUnused(name)))
        throw new Problem(409, `The template "${name}" has clusters, or is a tenant's default.`);
    });
  }

  /** Undefined for a caller who sees every template. */
  private async tenantsOf(caller: Principal): Promise<TenantRecord[] | undefined> {
    const ids = visibleTenants(caller);
    return ids && this.database.tenants.withIds(ids);
  }
}
