import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { KeyPair } from '#libs/pki/certificates';
import { describeError, UserError } from '#libs/runtime/errors';

export function identityIn(dir: string | undefined): (() => Promise<KeyPair>) | undefined {
  const read = (name: string): Promise<string> =>
    readFile(join(dir ?? '', name), 'utf8').catch((error: unknown) => {
      throw new UserError(`Cannot use --tls-dir: ${describeError(error)}`);
    });
  return dir ? async () => ({ cert: await read('tls.crt'), key: await read('tls.key') }) : undefined;
}
