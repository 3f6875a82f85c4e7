import type { PageQuery } from '#libs/contract/common';
import type { TenantRecord } from '#libs/domain/tenant';
import { newId } from '#libs/domain/tokens';
import type { Prisma } from '../generated/client.ts';
import type { Connection } from '../postgres/connection.ts';
import { pageBy } from '../postgres/paging.ts';

type Settings = Pick<TenantRecord, 'budget' | 'templateName' | 'namespaces'> & { applied?: string[] };

export class Tenants {
  constructor(private readonly db: Connection) {}

  async find(name: string): Promise<TenantRecord | null> {
    return (await this.db.prisma.tenant.findUnique({ where: { name } })) as TenantRecord | null;
  }

  /** Until the transaction ends, it can get no cluster. */
  async lock(name: string): Promise<TenantRecord | null> {
    await this.db.prisma.$executeRaw`SELECT FROM "Tenant" WHERE name = ${name} FOR UPDATE`;
    return this.find(name);
  }

  withIds(ids: string[]): Promise<TenantRecord[]> {
    return this.select({ where: { id: { in: ids } }, orderBy: { name: 'asc' } });
  }

  /** Those that any of these namespaces of the super cluster acts for. */
  withNamespaces(namespaces: string[]): Promise<TenantRecord[]> {
    return this.select({ where: { namespaces: { hasSome: namespaces } } });
  }

  /** Of those with these ids, or of all. */
  page(ids: string[] | undefined, query: PageQuery): Promise<TenantRecord[]> {
    return this.select(pageBy('name', query, { id: ids && { in: ids } }));
  }

  async save(name: string, settings: Settings): Promise<TenantRecord> {
    const create = { id: newId(), name, ...settings };
    return (await this.db.prisma.tenant.upsert({ where: { name }, create, update: settings })) as TenantRecord;
  }

  async remove(id: string): Promise<void> {
    await this.db.prisma.tenant.delete({ where: { id } });
  }

  private async select(query: Prisma.TenantFindManyArgs): Promise<TenantRecord[]> {
    return (await this.db.prisma.tenant.findMany(query)) as TenantRecord[];
  }
}
