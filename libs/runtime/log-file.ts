import { closeSync, copyFileSync, existsSync, fstatSync, ftruncateSync, mkdirSync, openSync, readSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';

const LARGEST_BYTES = 10 * 2 ** 20;
const CHECK_EVERY_MS = 60_000;
const TAIL_BYTES = 8192;
const QUOTED_LENGTH = 400;

/** A file that a child process appends its output to. When it grows large, its text moves to `PATH.1`. */
export class LogFile {
  readonly descriptor: number;
  private rotation: NodeJS.Timeout | undefined;

  constructor(private readonly path: string) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    this.descriptor = openSync(path, 'a+', 0o600);
    this.rotation = setInterval(() => this.rotate(), CHECK_EVERY_MS).unref();
  }

  lastLine(): string {
    const tail = Buffer.alloc(TAIL_BYTES);
    const start = Math.max(0, fstatSync(this.descriptor).size - TAIL_BYTES);
    const length = readSync(this.descriptor, tail, 0, TAIL_BYTES, start);
    return tail.toString('utf8', 0, length).trim().split('\n').at(-1)?.slice(0, QUOTED_LENGTH) || 'no output';
  }

  close(): void {
    if (!this.rotation) return;
    clearInterval(this.rotation);
    this.rotation = undefined;
    closeSync(this.descriptor);
  }

  private rotate(): void {
    if (fstatSync(this.descriptor).size < LARGEST_BYTES) return;
    try {
      copyFileSync(this.path, `${this.path}.1`);
    } catch {
      // On a full disk, losing old output is better than keeping the disk full.
    }
    ftruncateSync(this.descriptor);
  }
}

export const LONGEST_TAIL_BYTES = 4 * 2 ** 20;

/** Undefined if there is no such file. */
export async function lastLines(path: string, count: number): Promise<string | undefined> {
  if (!existsSync(path)) return undefined;
  await using file = await open(path);
  const { size } = await file.stat();
  const length = Math.min(size, LONGEST_TAIL_BYTES);
  const { buffer } = await file.read(Buffer.alloc(length), 0, length, size - length);
  return buffer
    .toString()
    .split(/(?<=\n)/)
    .slice(-count)
    .join('');
}
