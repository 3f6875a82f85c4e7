import { hash, randomBytes, randomInt } from 'node:crypto';

const LETTERS = 'bcdfghjklmnpqrstvwxz';
const CHARACTERS = `${LETTERS}0123456789`;
const pick = (alphabet: string): string => alphabet.charAt(randomInt(alphabet.length));

/** Ten characters that can start a DNS label. */
export const newId = (): string => pick(LETTERS) + Array.from({ length: 9 }, () => pick(CHARACTERS)).join('');

export const hashToken = (token: string): string => hash('sha256', token);

export interface IssuedToken {
  id: string;
  token: string;
  hash: string;
}

/** `vcmk` starts an API key, and `vcm` the token of a kubeconfig. */
export function newToken(prefix: 'vcm' | 'vcmk'): IssuedToken {
  const id = newId();
  const token = `${prefix}_${id}_${randomBytes(32).toString('base64url')}`;
  return { id, token, hash: hashToken(token) };
}

export const credentialIdIn = (token: string): string | undefined => /^vcm_([a-z0-9]{10})_/.exec(token)?.[1];
