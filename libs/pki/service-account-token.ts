import { createPrivateKey, createPublicKey, hash, randomUUID, type KeyObject } from 'node:crypto';
import { jwtVerify, SignJWT } from 'jose';
import type { SigningKey } from './signing-key.ts';

export const TOKEN_ISSUER = 'https://kubernetes.default.svc.cluster.local';

// As an API server does, for programs that read the default token only once. It still ends with its pod.
const DEFAULT_SECONDS = 3607;
const EXTENDED_SECONDS = 365 * 86_400;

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
    const isDefault = seconds === DEFAULT_SECONDS && !audience;
    return new SignJWT({
      aud: [audience || TOKEN_ISSUER],
      exp: now + (isDefault ? EXTENDED_SECONDS : seconds),
      iat: now,
      iss: TOKEN_ISSUER,
      jti: randomUUID(),
      'kubernetes.io': {
        namespace,
        pod: { name: pod.name, uid: pod.uid },
        serviceaccount: { name: account.name, uid: account.uid },
        warnafter: isDefault ? now + seconds : undefined,
      },
      nbf: now,
      sub: `system:serviceaccount:${namespace}:${account.name}`,
    })
      .setProtectedHeader({ alg: 'ES256', kid: this.keyId })
      .sign(this.key);
  }
}

/** The account that a token names, if the cluster signed it for itself and it has not expired. It may still have been revoked. */
export async function accountIn(token: string, key: SigningKey): Promise<string | undefined> {
  const { publicKey, formerPublicKey } = key;
  const verified = await jwtVerify(token, createPublicKey(publicKey), { clockTolerance: 60 }).catch(() => undefined);
  if (!verified && formerPublicKey)
    return accountIn(token, { ...key, publicKey: formerPublicKey, formerPublicKey: undefined });
  // Tokens in Secrets have no audience.
  const { sub, aud = TOKEN_ISSUER } = verified?.payload ?? {};
  return [aud].flat().includes(TOKEN_ISSUER) ? sub : undefined;
}
