import { randomBytes } from 'node:crypto';
import { createAuthority, type KeyPair } from './certificates.ts';
import { createSigningKey, type SigningKey } from './signing-key.ts';

/** The roots of one cluster's trust. Whoever needs a certificate issues it from these, so none is stored. */
export interface ClusterKeys {
  /** Signs the API server's certificate and its clients'. A cluster's admin can obtain certificates from it. */
  ca: KeyPair;
  /** Signs only those who may speak for a user: the gateway and the API server's aggregator. */
  frontProxyCa: KeyPair;
  serviceAccounts: SigningKey;
  /** Encrypts Secrets in etcd: 32 bytes, base64. */
  secretsKey: string;
}

export async function createClusterKeys(id: string): Promise<ClusterKeys> {
  const [ca, frontProxyCa] = await Promise.all([createAuthority(`${id}-ca`), createAuthority(`${id}-front-proxy-ca`)]);
  return { ca, frontProxyCa, serviceAccounts: createSigningKey(), secretsKey: randomBytes(32).toString('base64') };
}
