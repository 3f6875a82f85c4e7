import { generateKeyPairSync } from 'node:crypto';

/** The PEM keys that sign and check a cluster's service account tokens. */
export interface SigningKey {
  publicKey: string;
  privateKey: string;
  /** Of the key before it, while that is still accepted. */
  formerPublicKey?: string;
}

export function createSigningKey(): SigningKey {
  return generateKeyPairSync('ec', {
    namedCurve: 'P-256',
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'sec1', format: 'pem' },
  });
}
