import { Option } from 'commander';
import type { ApiClient } from './api-client.ts';
import { clusterPath, type ClusterName } from './cluster-name.ts';
import { EXIT, hasExitCode } from './exit-codes.ts';

export interface KubeconfigRequest {
  role?: string;
  ttl?: string | number;
}

export const roleOption = (description = 'by default your own'): Option =>
  new Option('--role <role>', description).choices(['admin', 'edit', 'view']);

/** Resolves to its text, and to the path at which it is revoked. */
export async function issueKubeconfig(
  api: ApiClient,
  cluster: ClusterName,
  { role, ttl }: KubeconfigRequest = {},
): Promise<{ text: string; path: string }> {
  const all = `${clusterPath(cluster)}/kubeconfigs`;
  const reply = await api.send('POST', all, { role, ttl });
  return { text: await reply.text(), path: `${all}/${reply.headers.get('location')?.split('/').at(-1)}` };
}

export async function revokeKubeconfig(api: ApiClient, path: string): Promise<void> {
  await api.send('DELETE', path).catch((error: unknown) => {
    if (!hasExitCode(error, EXIT.notFound)) throw error;
  });
}
