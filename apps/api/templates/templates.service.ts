import { Injectable } from '@nestjs/common';
import type { WithNotices } from '#libs/contract/apply';
import type { Page, PageQuery } from '#libs/contract/common';
import { selectsNodes } from '#libs/contract/placement';
import type { PutTemplate, Template, TemplateSpec } from '#libs/contract/templates';
import { Database } from '#libs/db/database';
import type { Prisma, Template as TemplateRow, Tenant } from '#libs/db/generated/client';
import { oneAtATime } from '#libs/db/one-at-a-time';
import type { ApplyRules } from '../apply/merge.ts';
import { type Said, settingsToWrite } from '../apply/write.ts';
import { visibleTenants, type Principal } from '../auth/access.ts';
import { VersionsService } from '../versions/versions.service.ts';
import { pageBy, toPage } from '../http/paging.ts';
import { etagOf, type Precondition } from '../http/preconditions.ts';
import { Problem } from '../http/problem.ts';

/** Templates and add-ons change one at a time, so that none comes to refer to one that is gone. */
export const CATALOGUE_LOCK = 'templates';

export const specOf = ({ spec }: TemplateRow): TemplateSpec => spec as TemplateSpec;

export const showTemplate = (row: TemplateRow, { platform }: Principal): Template => ({
  name: row.name,
  ...specOf(row),
  // It names the labels and taints of real nodes.
  ...(!platform && { placement: undefined }),
  tenants: platform && row.tenants,
});

const APPLY_RULES: ApplyRules = { limits: { quota: 'quota: {}', placement: 'placement: {}' } };

const usableByAny = (tenants: Tenant[]): Prisma.TemplateWhereInput => ({
  OR: [
    { tenants: { hasSome: ['*', ...tenants.map(({ name }) => name)] } },
    { name: { in: tenants.flatMap(({ templateName }) => templateName ?? []) } },
  ],
});

@Injectable()
export class TemplatesService {
  constructor(
    private readonly database: Database,
    private readonly versions: VersionsService,
  ) {}

  async usableBy(tenant: Tenant, name: string): Promise<TemplateSpec> {
    const row = await this.database.prisma.template.findFirst({ where: { name, ...usableByAny([tenant]) } });
    if (!row)
      throw Problem.inField(
        400,
        'template',
        `The tenant may use none named "${name}". GET /v1/templates lists those that it may.`,
      );
    return specOf(row);
  }

  async list(caller: Principal, query: PageQuery): Promise<Page<Template>> {
    const rows = await this.database.prisma.template.findMany(pageBy('name', query, await this.visibleTo(caller)));
    return toPage(
      rows.map((row) => showTemplate(row, caller)),
      query,
      ({ name }) => name,
    );
  }

  async find(caller: Principal, name: string): Promise<TemplateRow> {
    const row = await this.database.prisma.template.findFirst({ where: { name, ...(await this.visibleTo(caller)) } });
    if (!row) throw new Problem(404, `There is no template "${name}".`);
    return row;
  }

  async put(
    name: string,
    request: PutTemplate,
    precondition: Precondition,
    said: Said,
  ): Promise<WithNotices<{ row: TemplateRow; isNew: boolean }>> {
    if (request.version) await this.versions.resolve(request.version);
    return oneAtATime(this.database, CATALOGUE_LOCK, async ({ template, addOn, cluster }) => {
      const before = await template.findUnique({ where: { name } });
      precondition(before ? etagOf(before) : undefined);
      const stored = before && { settings: { ...specOf(before), tenants: before.tenants }, applied: before.applied };
      const { settings, applied, notices } = settingsToWrite(request, said, stored, APPLY_RULES);
      const { tenants, ...given } = settings;
      const fields = { tenants, spec: given as Prisma.InputJsonObject, applied };
      const dedicated = { templateName: name, nodeView: 'dedicated', deletedAt: null } as const;
      if (
        !selectsNodes(given.placement) &&
        (given.nodeView === 'dedicated' || (await cluster.count({ where: dedicated })))
      )
        throw Problem.inField(400, 'placement.nodeSelector', 'Its clusters have dedicated nodes. Select them.');
      for (const [index, use] of given.addOns.entries()) {
        if (await addOn.count({ where: { name: use.name, version: use.version } })) continue;
        throw Problem.inField(
          400,
          `addOns.${index}`,
          `There is no add-on ${use.name} ${use.version}. Define it first.`,
        );
      }
      return {
        row: await template.upsert({ where: { name }, create: { name, ...fields }, update: fields }),
        isNew: !before,
        notices,
      };
    });
  }

  async delete({ name }: TemplateRow): Promise<void> {
    const { count } = await this.database.prisma.template.deleteMany({
      where: { name, clusters: { none: {} }, defaultFor: { none: {} } },
    });
    if (count === 0) throw new Problem(409, `The template "${name}" has clusters, or is a tenant's default.`);
  }

  private async visibleTo(caller: Principal): Promise<Prisma.TemplateWhereInput> {
    if (caller.platform) return {};
    const tenants = await this.database.prisma.tenant.findMany({ where: { id: visibleTenants(caller) } });
    return tenants.length > 0 ? usableByAny(tenants) : { OR: [] };
  }
}
