import { Injectable } from '@nestjs/common';
import { PassportStrategy } from '@nestjs/passport';
import { Strategy } from 'passport-http-bearer';
import { Database } from '#libs/db/database';
import { hashToken } from '#libs/domain/tokens';
import type { Principal } from './access.ts';

@Injectable()
export class BearerStrategy extends PassportStrategy(Strategy) {
  constructor(private readonly database: Database) {
    super();
  }

  async validate(token: string): Promise<Principal | undefined> {
    const key = await this.database.keys.withHash(hashToken(token));
    if (!key || (key.expiresAt && key.expiresAt < new Date())) return undefined;
    const { id, tenantId, role, memberId, expiresAt } = key;
    const standing = { role, apiKeyId: id, memberId, endsAt: expiresAt ?? undefined };
    const name = `key:${id}`;
    return tenantId ? { name, roles: new Map([[tenantId, standing]]) } : { name, platform: standing, roles: new Map() };
  }
}
