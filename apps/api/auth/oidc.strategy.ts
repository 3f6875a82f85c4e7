import { Injectable } from '@nestjs/common';
import { PassportStrategy } from '@nestjs/passport';
import { Strategy } from 'passport-http-bearer';
import { Database } from '#libs/db/database';
import { Settings, usersAreAddresses } from '../settings.ts';
import type { Principal, Standing } from './access.ts';
import { IdTokens } from './id-tokens.ts';

// We are not told when someone leaves a group, so a kubeconfig that rests on one is short-lived.
const GROUP_TRUSTED_FOR_MS = 24 * 3_600_000;

/** Signs in a person by an ID token, with the roles of their own and their groups' memberships. */
@Injectable()
export class OidcStrategy extends PassportStrategy(Strategy, 'oidc') {
  private readonly tokens: IdTokens | undefined;

  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
  ) {
    super();
    this.tokens = settings.oidc && new IdTokens(settings.oidc);
  }

  async validate(token: string): Promise<Principal | undefined> {
    if (!this.tokens || token.split('.').length !== 3) return undefined;
    const identity = await this.tokens.identityIn(token);
    const memberships = await this.database.members.of(identity, usersAreAddresses(this.settings));
    const principal: Principal = { name: `user:${identity.user}`, roles: new Map() };
    for (const { id: memberId, tenantId, kind, role } of memberships) {
      const standing: Standing = { role, memberId };
      if (kind === 'group') standing.endsAt = new Date(Date.now() + GROUP_TRUSTED_FOR_MS);
      if (tenantId) principal.roles.set(tenantId, standing);
      else principal.platform = standing;
    }
    return principal;
  }
}
