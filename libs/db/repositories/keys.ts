import type { PageQuery } from '#libs/contract/common';
import type { ApiKey } from '../generated/client.ts';
import { nowIn, type Connection } from '../postgres/connection.ts';
import { pageBy } from '../postgres/paging.ts';

export type KeyRecord = ApiKey;

/** The id of the key that VCM_ADMIN_TOKEN gives. */
export const ENVIRONMENT_KEY = 'environment';

/** API keys. Those with a `tenantId` of null are platform administrators'. */
export class Keys {
  constructor(private readonly db: Connection) {}

  withHash(hash: string): Promise<KeyRecord | null> {
    return this.db.prisma.apiKey.findUnique({ where: { hash } });
  }

  page(tenantId: string | null, query: PageQuery): Promise<KeyRecord[]> {
    return this.db.prisma.apiKey.findMany(pageBy('id', query, { tenantId }));
  }

  countValid(tenantId: string | null): Promise<number> {
    const isValid = [{ expiresAt: null }, { expiresAt: { gt: nowIn(this.db) } }];
    return this.db.prisma.apiKey.count({ where: { tenantId, OR: isValid } });
  }

  /** Also removes those of its tenant that have expired. */
  async add(data: Omit<KeyRecord, 'createdAt'>): Promise<KeyRecord> {
    const { apiKey } = this.db.prisma;
    await apiKey.deleteMany({ where: { tenantId: data.tenantId, expiresAt: { lt: nowIn(this.db) } } });
    return apiKey.create({ data });
  }

  /** A platform administrator's key that never expires, in place of any earlier one with this id. */
  async setFirstKey(id: string, hash: string): Promise<void> {
    const create = { id, name: id, role: 'admin', hash } as const;
    await this.db.prisma.apiKey.upsert({ where: { id }, create, update: { hash } });
  }

  /** Resolves to whether it existed. VCM_ADMIN_TOKEN still holds its key at the next start, so that one is remembered. */
  revoke(tenantId: string | null, id: string): Promise<boolean> {
    return this.db.atomically(async ({ apiKey, installation }) => {
      const key = id === ENVIRONMENT_KEY && (await apiKey.findFirst({ where: { id, tenantId } }));
      if (key) await installation.updateMany({ data: { revokedTokens: { push: key.hash } } });
      return (await apiKey.deleteMany({ where: { id, tenantId } })).count > 0;
    });
  }

  async wasRevoked(environmentHash: string): Promise<boolean> {
    return (await this.db.prisma.installation.count({ where: { revokedTokens: { has: environmentHash } } })) > 0;
  }
}
