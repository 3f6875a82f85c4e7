import { createRemoteJWKSet, errors, jwtVerify, type JWTPayload, type JWTVerifyGetKey } from 'jose';
import { describeError } from '#libs/runtime/errors';
import { Problem } from '../http/problem.ts';
import type { OidcSettings } from '../settings.ts';

export interface Identity {
  user: string;
  groups: string[];
}

const isName = (value: unknown): value is string => typeof value === 'string' && /^[^\p{Cc}\p{Cs}]+$/u.test(value);

const isProvidersFault = (error: unknown): boolean =>
  !(error instanceof errors.JOSEError) || error instanceof errors.JWKSTimeout || error.code === 'ERR_JOSE_GENERIC';

/** Checks the ID tokens of one OpenID Connect provider, which is first asked for its keys when a token comes. */
export class IdTokens {
  private keys: Promise<JWTVerifyGetKey> | undefined;

  constructor(private readonly settings: OidcSettings) {}

  async identityIn(token: string): Promise<Identity> {
    const { usernameClaim, groupsClaim } = this.settings;
    const claims = await this.verify(token);
    const user = claims[usernameClaim];
    if (!isName(user)) throw new Problem(401, `The ID token has no claim "${usernameClaim}". Ask for its scope.`);
    // Some providers let people type in any address.
    if (usernameClaim === 'email' && String(claims.email_verified) !== 'true') {
      throw new Problem(401, 'The provider has not verified the email address in the ID token.');
    }
    return { user, groups: [claims[groupsClaim]].flat().filter(isName) };
  }

  private async verify(token: string): Promise<JWTPayload> {
    const { issuer, clientId: audience } = this.settings;
    try {
      const keys = await (this.keys ??= this.discover());
      return (await jwtVerify(token, keys, { issuer, audience, requiredClaims: ['exp'], clockTolerance: 30 })).payload;
    } catch (error) {
      if (!isProvidersFault(error)) throw new Problem(401, `The ID token is not valid: ${(error as Error).message}.`);
      this.keys = undefined;
      throw new Problem(503, `Cannot get the keys of the sign-in provider: ${describeError(error)}.`);
    }
  }

  private async discover(): Promise<JWTVerifyGetKey> {
    const url = `${this.settings.issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
    const reply = await fetch(url, { signal: AbortSignal.timeout(5000) });
    if (!reply.ok) throw new Error(`HTTP ${reply.status} from ${url}`);
    return createRemoteJWKSet(new URL(((await reply.json()) as { jwks_uri: string }).jwks_uri));
  }
}
