import { access, chmod, chown, constants, mkdir, readlink, realpath, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { errorCode } from '#libs/runtime/errors';
import { writePrivateFile } from '#libs/runtime/files';
import { retry } from '#libs/runtime/retry';

const ABANDONED_AFTER_MS = 30_000;

/** Refuses other encodings, whose letters would silently become others. */
export function decodeText(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not UTF-8 text. Save it as UTF-8.');
  }
}

/** YAML counts a lone CR as a line break, and its parser does not. */
export const withPlainLineBreaks = (text: string): string => text.replace(/\r\n?/g, '\n');

/** Holds PATH.lock, as kubectl does while it changes a kubeconfig. */
export async function withLock<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  const lock = `${path}.lock`;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const take = async (): Promise<void> => {
    const held = await stat(lock).catch(() => undefined);
    if (held && Math.abs(Date.now() - held.mtimeMs) > ABANDONED_AFTER_MS) await rm(lock, { force: true });
    await writeFile(lock, '', { flag: 'wx' });
  };
  await retry(take, { delayMs: ({ error }) => errorCode(error) === 'EEXIST' && 25 });
  await using cleanUp = new AsyncDisposableStack();
  cleanUp.defer(() => rm(lock, { force: true }));
  return await work();
}

/** Where a path leads, also by a link to a file that is yet to be made. */
async function destinationOf(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
  }
  const target = await readlink(path).catch(() => undefined);
  return target === undefined ? path : destinationOf(resolve(await realpath(dirname(path)), target));
}

/** Replaces a file at once. Links to it, its mode and its owner stay as they are. */
export async function replaceFile(path: string, text: string): Promise<void> {
  const file = await destinationOf(path);
  const before = await stat(file).catch(() => undefined);
  if (before && !before.isFile()) throw new Error('it is not a regular file');
  if (before) await access(file, constants.W_OK);
  await writePrivateFile(file, text);
  if (!before) return;
  await chmod(file, before.mode);
  if (process.getuid?.() === 0) await chown(file, before.uid, before.gid);
}
