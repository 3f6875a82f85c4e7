import { existsSync } from 'node:fs';
import { mkdir, open, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileNameOf, type SnapshotStore } from './store.ts';

export function directoryStore(dir: string): SnapshotStore {
  const pathOf = (id: string): string => join(dir, fileNameOf(id));
  return {
    async write(id, lines) {
      await mkdir(dir, { recursive: true, mode: 0o700 });
      await writeFile(pathOf(id), lines, { mode: 0o600, flush: true });
    },
    async *read(id) {
      if (!existsSync(pathOf(id))) return;
      await using file = await open(pathOf(id));
      yield* file.readLines({ highWaterMark: 2 ** 20 });
    },
    remove: (id) => rm(pathOf(id), { force: true }),
  };
}
