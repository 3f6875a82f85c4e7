import { randomBytes } from 'node:crypto';
import { createAuthority, type Authority, type KeyPair } from './certificates.ts';
import { createSigningKey, type SigningKey } from './signing-key.ts';

/** The roots of one cluster's trust. Whoever needs a certificate issues it from these, so none is stored. */
export interface ClusterKeys {
  /** Signs the API server's certificate and its clients'. A cluster's admin can obtain certificates from it. */
  ca: Authority;
  /** Signs only those who may speak for a user: the gateway and the API server's aggregator. */
  frontProxyCa: Authority;
  /** For an etcd on the network, which a cluster of the process driver may lack. No tenant can obtain what it signs. */
  etcdCa?: Authority;
  serviceAccounts: SigningKey;
  /** Encrypts Secrets in etcd: 32 bytes, base64. */
  secretsKey: string;
  rotatedAt?: number;
  /** Until then, what the keys before that rotation signed is accepted. */
  overlapUntil?: number;
}

export async function createClusterKeys(id: string): Promise<ClusterKeys> {
  const authority = (name: string): Promise<KeyPair> => createAuthority(`${id}-${name}`);
  const [ca, frontProxyCa, etcdCa] = await Promise.all([
    authority('ca'),
    authority('front-proxy-ca'),
    authority('etcd-ca'),
  ]);
  return {
    ca,
    frontProxyCa,
    etcdCa,
    serviceAccounts: createSigningKey(),
    secretsKey: randomBytes(32).toString('base64'),
  };
}
