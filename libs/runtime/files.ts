import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { errorCode } from './errors.ts';

/** Writes a file that only its owner can read. A crash leaves the old content or the new, never a part. */
export async function writePrivateFile(path: string, content: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}.tmp`;
  await writeFile(draft, content, { mode: 0o600, flush: true });
  await rename(draft, path);
}

/** For files that are rewritten before each use, and so need not survive a crash. */
export async function writeFiles(dir: string, files: Record<string, string>): Promise<void> {
  await mkdir(dir, { recursive: true, mode: 0o700 });
  await Promise.all(Object.entries(files).map(([name, text]) => writeFile(join(dir, name), text, { mode: 0o600 })));
}

export async function readIfPresent(path: string): Promise<string | undefined> {
  try {
    return new TextDecoder().decode(await readFile(path));
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** The value that is saved at `path`. The first time, `make` gives it. */
export async function savedOrMade<T>(path: string, make: () => T | Promise<T>): Promise<T> {
  const saved = await readIfPresent(path);
  if (saved !== undefined) return JSON.parse(saved) as T;
  const made = await make();
  await writePrivateFile(path, JSON.stringify(made));
  return made;
}
