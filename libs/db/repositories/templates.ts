import type { PageQuery } from '#libs/contract/common';
import type { TemplateRecord, TenantRecord } from '#libs/domain/tenant';
import type { Prisma } from '../generated/client.ts';
import type { Connection } from '../postgres/connection.ts';
import { pageBy } from '../postgres/paging.ts';

function usableByAny(tenants: TenantRecord[] | undefined): Prisma.TemplateWhereInput {
  if (!tenants) return {};
  if (tenants.length === 0) return { OR: [] };
  return {
    OR: [
      { tenants: { hasSome: ['*', ...tenants.map(({ name }) => name)] } },
      { name: { in: tenants.flatMap(({ templateName }) => templateName ?? []) } },
    ],
  };
}

/** Given `users`, a method sees only the templates that one of those tenants may use. */
export class Templates {
  constructor(private readonly db: Connection) {}

  async find(name: string, users?: TenantRecord[]): Promise<TemplateRecord | undefined> {
    return (await this.select({ where: { name, ...usableByAny(users) } }))[0];
  }

  page(query: PageQuery, users?: TenantRecord[]): Promise<TemplateRecord[]> {
    return this.select(pageBy('name', query, usableByAny(users)));
  }

  naming(addOn: { name: string; version: string }): Promise<TemplateRecord[]> {
    return this.select({ where: { spec: { path: ['addOns'], array_contains: [addOn] } } });
  }

  async save({
    name,
    tenants,
    spec,
    applied,
  }: Omit<TemplateRecord, 'applied'> & { applied?: string[] }): Promise<TemplateRecord> {
    const update = { tenants, spec: spec as Prisma.InputJsonObject, applied };
    return (await this.db.prisma.template.upsert({
      where: { name },
      create: { name, ...update },
      update,
    })) as TemplateRecord;
  }

  /** Resolves to false if it has clusters, or is a tenant's default. */
  async removeIfUnused(name: string): Promise<boolean> {
    const where = { name, clusters: { none: {} }, defaultFor: { none: {} } };
    return (await this.db.prisma.template.deleteMany({ where })).count > 0;
  }

  private async select(query: Prisma.TemplateFindManyArgs): Promise<TemplateRecord[]> {
    return (await this.db.prisma.template.findMany(query)) as TemplateRecord[];
  }
}
