import { Injectable } from '@nestjs/common';
import type { Page, PageQuery } from '#libs/contract/common';
import type { ApiKey, CreateKey, NewApiKey } from '#libs/contract/keys';
import { Database } from '#libs/db/database';
import type { ApiKey as KeyRow } from '#libs/db/generated/client';
import { newToken } from '#libs/db/tokens';
import { pageBy, toPage } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';

function show({ id, name, role, createdAt, expiresAt }: KeyRow): ApiKey {
  return { id, name, role, createdAt: createdAt.toISOString(), expiresAt: expiresAt?.toISOString() };
}

/** API keys. Those with a `tenantId` of null are platform administrators'. */
@Injectable()
export class KeysService {
  constructor(private readonly database: Database) {}

  async create(tenantId: string | null, { name, role, ttl }: CreateKey): Promise<NewApiKey> {
    const { id, token, hash } = newToken('vcmk');
    const data = { id, tenantId, name, role, hash, expiresAt: new Date(Date.now() + ttl * 1000) };
    return { ...show(await this.database.prisma.apiKey.create({ data })), key: token };
  }

  async list(tenantId: string | null, query: PageQuery): Promise<Page<ApiKey>> {
    const rows = await this.database.prisma.apiKey.findMany(pageBy('id', query, { tenantId }));
    return toPage(rows.map(show), query, ({ id }) => id);
  }

  async revoke(tenantId: string | null, id: string): Promise<void> {
    const { count } = await this.database.prisma.apiKey.deleteMany({ where: { id, tenantId } });
    if (count === 0) throw new Problem(404, `There is no key with the id "${id}".`);
  }
}
