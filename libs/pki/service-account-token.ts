import { createPrivateKey, createPublicKey, hash, randomUUID, type KeyObject } from 'node:crypto';
import { SignJWT } from 'jose';
import type { SigningKey } from './signing-key.ts';

export const TOKEN_ISSUER = 'https://kubernetes.default.svc.cluster.local';

interface Identity {
  name: string;
  uid?: string;
}

export interface BoundToken {
  namespace: string;
  account: Identity;
  pod: Identity;
  audience?: string;
  seconds: number;
}

/** Signs the tokens that a cluster's own TokenRequest API would, and saves a call for each pod. */
export class TokenSigner {
  private readonly key: KeyObject;
  private readonly keyId: string;

  constructor({ privateKey, publicKey }: SigningKey) {
    this.key = createPrivateKey(privateKey);
    this.keyId = hash('sha256', createPublicKey(publicKey).export({ type: 'spki', format: 'der' }), 'base64url');
  }

  sign({ namespace, account, pod, audience, seconds }: BoundToken): Promise<string> {
    const now = Math.floor(Date.now() / 1000);
    return new SignJWT({
      aud: [audience || TOKEN_ISSUER],
      exp: now + seconds,
      iat: now,
      iss: TOKEN_ISSUER,
      jti: randomUUID(),
      'kubernetes.io': {
        namespace,
        pod: { name: pod.name, uid: pod.uid },
        serviceaccount: { name: account.name, uid: account.uid },
      },
      nbf: now,
      sub: `system:serviceaccount:${namespace}:${account.name}`,
    })
      .setProtectedHeader({ alg: 'ES256', kid: this.keyId })
      .sign(this.key);
  }
}
