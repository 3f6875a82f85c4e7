import { EXIT, Failure } from '../exit-codes.ts';
import { findDataDir, layoutOf, readValue } from '../local-instance.ts';
import { PROGRAM } from '../program-name.ts';
import { changeLogins, readLogins, type Login } from './logins.ts';

export interface ClientOptions {
  server?: string;
  dataDir?: string;
}

/** A server, and the credential that is meant for it. */
export interface Target {
  server: string;
  source: 'environment' | 'login' | 'local';
  /** Of the local instance, if that is the server. */
  dataDir?: string;
  token: () => Promise<string>;
}

/** One spelling for each server, since credentials are stored under it. */
export function serverAddress(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new Failure(EXIT.usage, 'Give the server as an address such as https://vcm.example.com.');
  return url.origin + url.pathname.replace(/\/+$/, '');
}

export const canBeSent = (token: string): boolean => /^[!-~]+$/.test(token);

async function localInstance(given: string | undefined): Promise<{ dataDir: string; server?: string }> {
  const dataDir = await findDataDir(given);
  const address = await readValue(layoutOf(dataDir).address);
  return { dataDir, server: address && serverAddress(address) };
}

/** The server that was named, or else the one last signed in to, or else the one last started here. */
export async function chosenServer({ server, dataDir }: ClientOptions): Promise<string | undefined> {
  if (server) return serverAddress(server);
  return (dataDir ? undefined : (await readLogins()).current) ?? (await localInstance(dataDir)).server;
}

export async function requireServer(options: ClientOptions): Promise<string> {
  const server = await chosenServer(options);
  if (server) return server;
  throw new Failure(
    EXIT.unavailable,
    `No vcm has been started here. Start one with "${PROGRAM} up", or use another with "${PROGRAM} login URL".`,
  );
}

const isDue = ({ session }: Login): boolean => session !== undefined && Date.now() >= session.renewAt;

async function tokenOfLogin(server: string): Promise<string> {
  const saved = (await readLogins()).servers[server];
  if (saved && !isDue(saved)) return saved.token;
  const { refresh } = await import('./oidc.ts');
  return changeLogins(async ({ servers }) => {
    const login = servers[server];
    if (!login) throw new Failure(EXIT.denied, `You have signed out of ${server}.`);
    // Another process may have refreshed it while this one waited for its turn.
    if (login.session && isDue(login)) return (servers[server] = await refresh(server, login.session)).token;
    return login.token;
  });
}

/** A stored credential goes to no server but its own. */
export async function findTarget(options: ClientOptions, env: NodeJS.ProcessEnv = process.env): Promise<Target> {
  const server = await requireServer(options);
  if (!env.VCM_TOKEN && (await readLogins()).servers[server])
    return { server, source: 'login', token: () => tokenOfLogin(server) };
  const local = await localInstance(options.dataDir);
  const dataDir = server === local.server ? local.dataDir : undefined;
  const given = env.VCM_TOKEN || (dataDir && env.VCM_ADMIN_TOKEN);
  const key = (given || (dataDir && (await readValue(layoutOf(dataDir).token))))?.trim();
  if (!key || !canBeSent(key))
    throw new Failure(EXIT.denied, `Set VCM_TOKEN to an API key for ${server}, or run "${PROGRAM} login ${server}".`);
  return { server, source: given ? 'environment' : 'local', dataDir, token: () => Promise.resolve(key) };
}
