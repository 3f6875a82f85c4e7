import { join } from 'node:path';
import { describeError, UserError } from '#libs/runtime/errors';
import { readIfPresent } from '#libs/runtime/files';
import { CONFIG_DIR } from '../local-instance.ts';
import { replaceFile, withLock } from '../user-files.ts';

const FILE = join(CONFIG_DIR, 'logins.json');

export interface Provider {
  issuer: string;
  clientId: string;
}

export interface Session extends Provider {
  refreshToken?: string;
  /** When the ID token is to be replaced, in milliseconds by this machine's clock. */
  renewAt: number;
}

export interface Login {
  /** An API key, or with a session an ID token. */
  token: string;
  session?: Session;
}

export interface Logins {
  /** The server that commands use unless they are told another. */
  current?: string;
  servers: Record<string, Login>;
}

export async function readLogins(): Promise<Logins> {
  try {
    // An account with no home of its own has no logins, and can still use VCM_TOKEN.
    const text = await readIfPresent(FILE).catch(() => undefined);
    const logins = JSON.parse(text?.trim() || '{"servers": {}}') as Logins;
    if (Object.values(logins.servers).every(({ token }) => typeof token === 'string')) return logins;
  } catch {
    // The parser's message would quote the file, and with it a secret.
  }
  throw new UserError(`${FILE} is damaged. Delete it, and sign in again.`);
}

/** One process at a time, since a refresh token may be good for one use only. */
export function changeLogins<Result>(change: (logins: Logins) => Result | Promise<Result>): Promise<Result> {
  return withLock(FILE, async () => {
    const logins = await readLogins();
    const result = await change(logins);
    await replaceFile(FILE, `${JSON.stringify(logins, undefined, 2)}\n`);
    return result;
  }).catch((error: unknown) => {
    throw error instanceof UserError ? error : new UserError(`Cannot write ${FILE}: ${describeError(error)}`);
  });
}
