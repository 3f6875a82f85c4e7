import { Injectable } from '@nestjs/common';
import type { Page, PageQuery } from '#libs/contract/common';
import type { ApiKey, CreateKey, NewApiKey } from '#libs/contract/keys';
import { Database } from '#libs/db/database';
import { type ApiKey as KeyRow, Prisma } from '#libs/db/generated/client';
import { oneAtATime } from '#libs/db/one-at-a-time';
import { newToken } from '#libs/domain/tokens';
import type { Standing } from '../auth/access.ts';
import { keepingAWayIn } from '../auth/last-way-in.ts';
import { pageBy, toPage } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';
import { Settings } from '../settings.ts';
import { barEnvironmentKey, ENVIRONMENT } from '#apps/server/first-key';

// Each has a rate limit of its own.
const MOST_KEYS = 200;

function show({ id, name, role, createdAt, expiresAt }: KeyRow): ApiKey {
  return { id, name, role, createdAt: createdAt.toISOString(), expiresAt: expiresAt?.toISOString() };
}

/** API keys. Those with a `tenantId` of null are platform administrators'. */
@Injectable()
export class KeysService {
  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
  ) {}

  async create(tenantId: string | null, { memberId }: Standing, { name, role, ttl }: CreateKey): Promise<NewApiKey> {
    const { id, token, hash } = newToken('vcmk');
    const data = { id, tenantId, name, role, hash, memberId, expiresAt: new Date(Date.now() + ttl * 1000) };
    const created = await oneAtATime(this.database, `keys ${tenantId}`, async ({ apiKey }) => {
      await apiKey.deleteMany({ where: { tenantId, expiresAt: { lt: new Date() } } });
      if ((await apiKey.count({ where: { tenantId } })) < MOST_KEYS) return apiKey.create({ data });
      throw new Problem(403, `There may be ${MOST_KEYS} keys at a time. Revoke one first.`);
    });
    return { ...show(created), key: token };
  }

  async list(tenantId: string | null, query: PageQuery): Promise<Page<ApiKey>> {
    const rows = await this.database.prisma.apiKey.findMany(pageBy('id', query, { tenantId }));
    return toPage(rows.map(show), query, ({ id }) => id);
  }

  revoke(tenantId: string | null, id: string): Promise<void> {
    const remove = async (transaction: Prisma.TransactionClient): Promise<void> => {
      if (!tenantId && id === ENVIRONMENT) await barEnvironmentKey(transaction);
      const { count } = await transaction.apiKey.deleteMany({ where: { id, tenantId } });
      if (count === 0) throw new Problem(404, `There is no key with the id "${id}".`);
    };
    return tenantId ? remove(this.database.prisma) : keepingAWayIn(this.database, this.settings, remove);
  }
}
