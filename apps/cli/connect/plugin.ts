import { parseArgs } from 'node:util';
import { fullName, parseClusterName } from '../cluster-name.ts';
import { PROGRAM } from '../program-name.ts';
import type { CachedToken, Connection } from './tokens.ts';

const API_VERSION = 'client.authentication.k8s.io/v1';
export const PLUGIN_COMMAND = 'kubectl-credential';

/** The `exec` of a kubeconfig's user. Its paths are whole, since an editor that runs kubectl may have another PATH. */
export function pluginFor({ server, dataDir, cluster, role, ttl }: Connection): object {
  const flags = Object.entries({ server, 'data-dir': dataDir, role, ttl }).filter(([, value]) => value !== undefined);
  return {
    apiVersion: API_VERSION,
    command: process.execPath,
    args: [process.argv[1], PLUGIN_COMMAND, fullName(cluster), ...flags.map(([flag, value]) => `--${flag}=${value}`)],
    interactiveMode: 'Never',
    installHint: `Node or vcm has moved. Run "${PROGRAM} connect ${fullName(cluster)}" again.`,
  };
}

/** What `pluginFor` was given, if it wrote these arguments. */
export function connectionIn(args: unknown): Connection | undefined {
  if (!Array.isArray(args) || args[1] !== PLUGIN_COMMAND) return undefined;
  const { values, positionals } = parseArgs({ args: args.slice(2).map(String), strict: false });
  const { server = '', 'data-dir': dataDir, role, ttl } = values as Record<string, string | undefined>;
  return { server, dataDir, role, ttl, cluster: parseClusterName(positionals[0] ?? '') };
}

export const execCredential = ({ token, renewAt }: CachedToken): object => ({
  apiVersion: API_VERSION,
  kind: 'ExecCredential',
  status: { token, expirationTimestamp: new Date(renewAt).toISOString() },
});
