import { Injectable } from '@nestjs/common';
import type { Page, PageQuery } from '#libs/contract/common';
import type { ApiKey, CreateKey, NewApiKey } from '#libs/contract/keys';
import { Database } from '#libs/db/database';
import type { Repositories } from '#libs/db/repositories/index';
import type { KeyRecord } from '#libs/db/repositories/keys';
import { newToken } from '#libs/domain/tokens';
import type { Standing } from '../auth/access.ts';
import { keepingAWayIn } from '../auth/last-way-in.ts';
import { toPage } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';
import { Settings } from '../settings.ts';

// Each has a rate limit of its own.
const MOST_KEYS = 200;

function show({ id, name, role, createdAt, expiresAt }: KeyRecord): ApiKey {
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
    const created = await this.database.oneAtATime(`keys ${tenantId}`, async ({ keys }) => {
      if ((await keys.countValid(tenantId)) < MOST_KEYS) return keys.add(data);
      throw new Problem(403, `There may be ${MOST_KEYS} keys at a time. Revoke one first.`);
    });
    return { ...show(created), key: token };
  }

  async list(tenantId: string | null, query: PageQuery): Promise<Page<ApiKey>> {
    const rows = await this.database.keys.page(tenantId, query);
    return toPage(rows.map(show), query, ({ id }) => id);
  }

  revoke(tenantId: string | null, id: string): Promise<void> {
    const remove = async ({ keys }: Repositories): Promise<void> => {
      if (!(await keys.revoke(tenantId, id))) throw new Problem(404, `There is no key with the id "${id}".`);
    };
    return tenantId ? remove(this.database) : keepingAWayIn(this.database, this.settings, remove);
  }
}
