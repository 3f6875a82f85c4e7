import { runningOperation } from '#libs/domain/operation';
import type { ReconcilerOptions } from '../lifecycle/context.ts';
import { startChore } from '../periodic-task.ts';

const SWEEP_EVERY_MS = 60_000;

/** Removes the snapshots that are deleted or expired: first the file, then its record. */
export function sweepSnapshots(options: ReconcilerOptions): () => Promise<void> {
  const { database, directory, stores } = options;
  const { snapshot } = database.prisma;
  const chore = startChore(options, 'snapshots', async () => {
    chore.runAfter(SWEEP_EVERY_MS);
    const unwanted = await snapshot.findMany({
      where: { OR: [{ state: 'Deleting' }, { expiresAt: { lt: new Date() } }] },
    });
    if (unwanted.length > 0) await directory.refresh();
    const inUse = new Set(
      directory
        .all()
        .flatMap((record) => [runningOperation(record)?.snapshot, runningOperation(record)?.safetySnapshot]),
    );
    const remove = async ({ id, store }: (typeof unwanted)[number]): Promise<void> => {
      if (store) await (await stores.at(store)).remove(id);
      await snapshot.deleteMany({ where: { id } });
    };
    // A store that is gone must not hold up the others.
    const failures: unknown[] = [];
    for (const row of unwanted.filter(({ id }) => !inUse.has(id)))
      await remove(row).catch((error: unknown) => failures.push(error));
    if (failures.length > 0) throw failures[0];
  });
  const unsubscribe = database.changes.subscribe('Snapshot', () => chore.runAfter(100));
  return () => {
    unsubscribe();
    return chore.stop();
  };
}
