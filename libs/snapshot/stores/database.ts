import type { Database } from '#libs/db/database';
import type { SnapshotStore } from './store.ts';

/** Needs no setting, and every replica reaches it. */
export function databaseStore({ prisma: { snapshotPart } }: Database): SnapshotStore {
  const remove = (snapshotId: string): Promise<unknown> => snapshotPart.deleteMany({ where: { snapshotId } });
  return {
    async write(snapshotId, lines) {
      await remove(snapshotId);
      let index = 0;
      for await (const line of lines)
        await snapshotPart.createMany({ data: { snapshotId, index: index++, text: line.trimEnd() } });
    },
    async *read(snapshotId) {
      for (let index = 0; ; index++) {
        const part = await snapshotPart.findUnique({ where: { snapshotId_index: { snapshotId, index } } });
        if (!part) return;
        yield part.text;
      }
    },
    remove,
  };
}
