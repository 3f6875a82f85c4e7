import type { Database } from '#libs/db/database';
import type { SnapshotStore } from './store.ts';

/** Needs no setting, and every replica reaches it. */
export function databaseStore({ snapshotParts }: Database): SnapshotStore {
  return {
    async write(id, lines) {
      await snapshotParts.removeAll(id);
      let index = 0;
      for await (const line of lines) await snapshotParts.add(id, index++, line.trimEnd());
    },
    async *read(id) {
      for (let index = 0; ; index++) {
        const text = await snapshotParts.read(id, index);
        if (text === undefined) return;
        yield text;
      }
    },
    remove: (id) => snapshotParts.removeAll(id),
  };
}
