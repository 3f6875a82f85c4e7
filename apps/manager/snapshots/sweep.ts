import type { Context } from '../lifecycle/context.ts';

/** Removes the snapshots that are deleted or expired: first the file, then its record. */
export async function sweepSnapshots({ database: { snapshots }, infrastructure }: Context): Promise<void> {
  await snapshots.requestDeletion((await snapshots.expired()).map(({ id }) => id));
  // A store that is gone must not hold up the others.
  const failures: unknown[] = [];
  for (const snapshot of await snapshots.beingDeleted()) {
    await infrastructure
      .removeSnapshot(snapshot)
      .then(() => snapshots.remove(snapshot.id))
      .catch((error: unknown) => failures.push(error));
  }
  if (failures.length > 0) throw failures[0];
}
