import * as client from 'openid-client';
import { describeError } from '#libs/runtime/errors';
import { EXIT, Failure } from '../exit-codes.ts';
import { isSafeAddress } from '../parsers.ts';
import { PROGRAM } from '../program-name.ts';
import { callbackAddress, visit } from './browser.ts';
import type { Login, Provider, Session } from './logins.ts';

const SCOPES = ['openid', 'email', 'profile', 'groups', 'offline_access'];
const TIMEOUT_SECONDS = 10;
const RENEW_AT_SHARE_OF_LIFE = 0.8;

type Tokens = client.TokenEndpointResponse & client.TokenEndpointResponseHelpers;

function discover({ issuer, clientId }: Provider): Promise<client.Configuration> {
  const isOnThisMachine = issuer.startsWith('http:') && isSafeAddress(issuer);
  return client.discovery(new URL(issuer), clientId, undefined, client.None(), {
    timeout: TIMEOUT_SECONDS,
    execute: isOnThisMachine ? [client.allowInsecureRequests] : [],
  });
}

function loginFrom(tokens: Tokens, { issuer, clientId }: Provider, earlierRefreshToken?: string): Login {
  const claims = tokens.claims();
  if (!tokens.id_token || !claims) throw new Failure(EXIT.denied, `${issuer} gave no ID token.`);
  const renewAt = Date.now() + (claims.exp - claims.iat) * 1000 * RENEW_AT_SHARE_OF_LIFE;
  const refreshToken = tokens.refresh_token ?? earlierRefreshToken;
  return { token: tokens.id_token, session: { issuer, clientId, refreshToken, renewAt } };
}

function failureAt({ issuer }: Provider, error: unknown, remedy = ''): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof client.ResponseBodyError || error instanceof client.AuthorizationResponseError)
    return new Failure(EXIT.denied, `${issuer} refused: ${error.error_description ?? error.error}. ${remedy}`.trim());
  return new Failure(EXIT.unavailable, `Cannot sign in at ${issuer}: ${describeError(error)}`);
}

/** The authorization code flow with PKCE, as a public client. */
export async function signIn(provider: Provider, port: number): Promise<Login> {
  try {
    const config = await discover(provider);
    const offered = config.serverMetadata().scopes_supported ?? ['openid', 'email'];
    const scopes = SCOPES.filter((scope) => scope === 'openid' || offered.includes(scope));
    const [pkceCodeVerifier, expectedState] = [client.randomPKCECodeVerifier(), client.randomState()];
    const start = client.buildAuthorizationUrl(config, {
      redirect_uri: callbackAddress(port),
      scope: scopes.join(' '),
      // OpenID Connect grants offline_access only with consent.
      ...(scopes.includes('offline_access') && { prompt: 'consent' }),
      state: expectedState,
      code_challenge: await client.calculatePKCECodeChallenge(pkceCodeVerifier),
      code_challenge_method: 'S256',
    });
    const returned = await visit(start, port, expectedState);
    return loginFrom(
      await client.authorizationCodeGrant(config, returned, { pkceCodeVerifier, expectedState }),
      provider,
    );
  } catch (error) {
    throw failureAt(provider, error);
  }
}

export async function refresh(server: string, session: Session): Promise<Login> {
  const { refreshToken } = session;
  const remedy = `Run "${PROGRAM} login ${server}".`;
  if (!refreshToken) throw new Failure(EXIT.denied, `Your sign-in has expired. ${remedy}`);
  try {
    return loginFrom(await client.refreshTokenGrant(await discover(session), refreshToken), session, refreshToken);
  } catch (error) {
    throw failureAt(session, error, remedy);
  }
}

/** Revokes the refresh token, if the provider can. */
export async function signOut(session: Session): Promise<void> {
  if (!session.refreshToken) return;
  const config = await discover(session);
  if (config.serverMetadata().revocation_endpoint) await client.tokenRevocation(config, session.refreshToken);
}
