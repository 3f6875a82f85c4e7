import { createHash } from 'node:crypto';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Credential } from '#libs/contract/kubeconfigs';
import { describeError, UserError } from '#libs/runtime/errors';
import { readIfPresent, writePrivateFile } from '#libs/runtime/files';
import { ApiClient } from '../api-client.ts';
import { clusterPath, fullName, type ClusterName } from '../cluster-name.ts';
import { EXIT, Failure, hasExitCode } from '../exit-codes.ts';
import { issueKubeconfig, revokeKubeconfig, type KubeconfigRequest } from '../kubeconfigs.ts';
import { CONFIG_DIR } from '../local-instance.ts';
import { warn } from '../output.ts';
import { chosenServer, findTarget, type Target } from '../sign-in/target.ts';

const RENEW_AT_SHARE_OF_LIFE = 0.8;

/** All that a context needs to get its tokens. */
export interface Connection extends KubeconfigRequest {
  server: string;
  /** Only if it was made with the key that is saved there. */
  dataDir?: string;
  cluster: ClusterName;
}

export interface CachedToken {
  token: string;
  /** Its kubeconfig in the REST API. */
  path: string;
  renewAt: number;
  expiresAt: number;
}

interface IssuedConfig {
  clusters: [{ cluster: object }];
  users: [{ user: { token: string } }];
}

const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32);
const dirOf = (server: string): string => join(CONFIG_DIR, 'tokens', digest(server));
const fileOf = ({ server, cluster, role, ttl }: Connection): string =>
  join(dirOf(server), `${digest([fullName(cluster), role, ttl].join(' '))}.json`);

/** A cache that cannot be read is an empty one. */
async function readCached(file: string): Promise<CachedToken | undefined> {
  try {
    return JSON.parse((await readIfPresent(file)) ?? '') as CachedToken;
  } catch {
    return undefined;
  }
}

/** kubectl may run in a shell whose VCM_TOKEN is meant for another server than the context's. */
async function targetOf(connection: Pick<Connection, 'server' | 'dataDir'>): Promise<Target> {
  const { env } = process;
  const isMeant = (await chosenServer({ server: env.VCM_SERVER, dataDir: env.VCM_DATA_DIR })) === connection.server;
  return findTarget(connection, isMeant ? env : {});
}

/** A context that was made with a lesser key must not come to use the administrator's. */
async function openToRenew(connection: Connection): Promise<ApiClient> {
  const { server, source, token } = await targetOf(connection);
  if (source === 'local' && !connection.dataDir)
    throw new Failure(EXIT.denied, `Set VCM_TOKEN to an API key for ${server}, or sign in to it.`);
  return new ApiClient(server, token);
}

/** Resolves to a new token, and to the kubeconfig's entry for the cluster. */
export async function issueToken(api: ApiClient, connection: Connection): Promise<[CachedToken, object]> {
  const began = Date.now();
  const { text, path } = await issueKubeconfig(api, connection.cluster, connection);
  const { clusters, users } = (await import('yaml')).parse(text) as IssuedConfig;
  // The server may grant less time than was asked for, and its clock may differ from this one.
  const all = await api.list<Credential>(`${clusterPath(connection.cluster)}/kubeconfigs`);
  const granted = all.find(({ id }) => path.endsWith(`/${id}`));
  if (!granted) throw new UserError('The token ended as soon as it was issued. Give a longer --ttl.');
  const life = Date.parse(granted.expiresAt) - Date.parse(granted.createdAt);
  const times = { renewAt: began + life * RENEW_AT_SHARE_OF_LIFE, expiresAt: began + life };
  return [{ token: users[0].user.token, path, ...times }, clusters[0].cluster];
}

export const cacheToken = (connection: Connection, token: CachedToken): Promise<void> =>
  writePrivateFile(fileOf(connection), JSON.stringify(token));

export async function currentToken(connection: Connection): Promise<CachedToken> {
  const cached = await readCached(fileOf(connection));
  if (cached && Date.now() < cached.renewAt) return cached;
  try {
    const [token] = await issueToken(await openToRenew(connection), connection);
    await cacheToken(connection, token);
    return token;
  } catch (error) {
    // The gateway serves on while the manager is away.
    if (cached && Date.now() < cached.expiresAt && hasExitCode(error, EXIT.unavailable))
      return { ...cached, renewAt: cached.expiresAt };
    throw error;
  }
}

async function drop(file: string, connection: Pick<Connection, 'server' | 'dataDir'>): Promise<void> {
  const cached = await readCached(file);
  await rm(file, { force: true });
  if (!cached || !(Date.now() < cached.expiresAt)) return;
  try {
    const { server, token } = await targetOf(connection);
    await revokeKubeconfig(new ApiClient(server, token), cached.path);
  } catch (error) {
    warn(`A token was not revoked, and ends at ${new Date(cached.expiresAt).toISOString()}: ${describeError(error)}`);
  }
}

/** Forgets a context's token, and revokes it if the server can be reached. */
export const dropToken = (connection: Connection): Promise<void> => drop(fileOf(connection), connection);

export async function dropTokensOf(server: string): Promise<void> {
  for (const name of await readdir(dirOf(server)).catch(() => [])) await drop(join(dirOf(server), name), { server });
}
