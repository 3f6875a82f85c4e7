import { stringify } from 'yaml';
import type { KeyPair } from './certificates.ts';

export interface KubeconfigSpec {
  /** Names the cluster, the user and the context alike. */
  name: string;
  server: string;
  ca: string;
  user: KeyPair | { token: string };
}

export function renderKubeconfig({ name, server, ca, user }: KubeconfigSpec): string {
  const credentials =
    'token' in user ? user : { 'client-certificate-data': btoa(user.cert), 'client-key-data': btoa(user.key) };
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name, user: credentials }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
  // kubectl reads YAML 1.1, in which a name such as "no" must be quoted.
  return stringify(kubeconfig, { lineWidth: 0, version: '1.1' });
}
