import { createServer } from 'node:http';
import { exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';
import { closerOf, listen } from '#libs/runtime/listen';

const REDIRECT = 'http://127.0.0.1/signed-in';

/** Goes through the provider's pages as a browser would, and resolves to the authorization code. */
async function authorize(start, login) {
  const cookies = new Map();
  let [url, form] = [new URL(start), undefined];
  while (!url.href.startsWith(REDIRECT)) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const reply = await fetch(url, { headers, redirect: 'manual', ...(form && { method: 'POST', body: form }) });
    for (const [cookie] of reply.headers.getSetCookie().map((each) => each.split(';')))
      cookies.set(cookie.split('=')[0], cookie);
    const prompt = /name="prompt" value="(\w+)"/.exec(await reply.text())?.[1];
    if (reply.status >= 400) throw new Error(`The provider answered ${reply.status} at ${url.href}`);
    form = prompt && new URLSearchParams({ prompt, login, password: 'any' });
    url = new URL(reply.headers.get('location') ?? url, url);
  }
  return url.searchParams.get('code');
}

/** A real OpenID Connect provider. Unless `settings` say otherwise, each login is a verified address. */
export async function serveProvider({ ttl, ...settings }) {
  const server = createServer();
  const close = closerOf(server);
  const issuer = `http://127.0.0.1:${await listen(server, '127.0.0.1', 0)}`;
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const handle = new Provider(issuer, {
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: ['for the tests'] },
    claims: { openid: ['sub'], email: ['email', 'email_verified'] },
    conformIdTokenClaims: false,
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, RefreshToken: 600, Session: 600, ...ttl },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, email: sub, email_verified: true }) }),
    ...settings,
  }).callback();
  server.on('request', (request, response) => void handle(request, response));
  return { issuer, close };
}

/** A client with no secret, whose refresh tokens are good for one use. */
export const publicClient = (redirect) => ({
  client_id: 'vcm',
  token_endpoint_auth_method: 'none',
  grant_types: ['authorization_code', 'refresh_token'],
  redirect_uris: [redirect],
});

/** One that signs in without a browser. `accounts` holds the claims of each login. */
export async function startIdentityProvider(accounts) {
  const { issuer, close } = await serveProvider({
    clients: ['vcm', 'other'].map((id) => ({ client_id: id, client_secret: 'secret', redirect_uris: [REDIRECT] })),
    claims: { openid: ['sub', 'email', 'email_verified', 'groups'] },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  });

  /** Resolves to an ID token. */
  async function signIn(login, clientId = 'vcm') {
    const query = new URLSearchParams({
      client_id: clientId,
      response_type: 'code',
      scope: 'openid',
      redirect_uri: REDIRECT,
    });
    const code = await authorize(`${issuer}/auth?${query.toString()}`, login);
    const reply = await fetch(`${issuer}/token`, {
      method: 'POST',
      headers: { authorization: `Basic ${btoa(`${clientId}:secret`)}` },
      body: new URLSearchParams({ grant_type: 'authorization_code', code, redirect_uri: REDIRECT }),
    });
    return (await reply.json()).id_token;
  }

  return { issuer, signIn, close };
}
