import type { RequestOptions } from 'node:https';
import { isDeepStrictEqual } from 'node:util';
import type { KubeConfig } from '@kubernetes/client-node';
import { describeError, errorCode, UserError } from '#libs/runtime/errors';
import type { Connection, ConnectionSource } from './connection.ts';

// Token files and credential plugins renew themselves, so ask again now and then.
const FRESH_FOR_MS = 30_000;

async function readConnection(config: KubeConfig, server: string, previous?: Connection): Promise<Connection> {
  const options: RequestOptions & { headers: Record<string, string> } = { headers: {} };
  await config.applyToHTTPSOptions(options);
  const tls = {
    ca: options.ca?.toString(),
    cert: options.cert?.toString(),
    key: (options.key as Buffer | string | undefined)?.toString(),
    servername: options.servername,
    rejectUnauthorized: options.rejectUnauthorized ?? true,
  };
  const authorization = options.auth ? `Basic ${btoa(options.auth)}` : options.headers.Authorization;
  return { server, authorization, tls: previous && isDeepStrictEqual(tls, previous.tls) ? previous.tls : tls };
}

function currentServer(config: KubeConfig): string {
  const cluster = config.getCurrentCluster();
  if (!cluster) throw new Error('it has no current context');
  if (cluster.proxyUrl) throw new Error('proxy-url is not supported');
  if (!cluster.server.startsWith('https://')) throw new Error('its server is not an https:// address');
  return cluster.server.replace(/\/+$/, '');
}

/** The connection that a kubeconfig describes or, without a file, that of the pod we run in. */
export async function kubeconfigConnection(file?: string): Promise<ConnectionSource> {
  // Loading the client costs most of a second, which only those with a kubeconfig need pay.
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  let connection: Connection;
  try {
    if (file) config.loadFromFile(file);
    else config.loadFromCluster();
    connection = await readConnection(config, currentServer(config));
  } catch (error) {
    // A YAML error goes on to quote the file, keys and all.
    const reason = errorCode(error) === 'ENOENT' ? describeError(error) : describeError(error).split('\n')[0];
    throw new UserError(`Cannot use the kubeconfig ${file ?? 'of this pod'}: ${reason}`);
  }
  let readAt = Date.now();
  return async () => {
    if (Date.now() - readAt > FRESH_FOR_MS) {
      readAt = Date.now();
      connection = await readConnection(config, connection.server, connection);
    }
    return connection;
  };
}
