import { FairQueue } from '#libs/kube/fair-queue';
import { describeError } from '#libs/runtime/errors';
import type { ManagerContext } from './lifecycle/context.ts';

export interface PeriodicTask {
  name: string;
  everyMs: number;
  /** Resolves to a time if it wants to run again sooner. */
  run: () => Promise<number | void>;
  /** A change of any of these tables makes it run `afterChangeMs` later. */
  follows?: { tables: string[]; afterChangeMs: number };
}

/** Work for the whole installation, which one manager does at a time. It runs at once, and again if it fails. */
export function startPeriodicTask(
  { database, shares, log }: ManagerContext,
  { name, everyMs, run, follows }: PeriodicTask,
): AsyncDisposable {
  const cleanUp = new AsyncDisposableStack();
  const lane = new FairQueue({ concurrency: 1, perLane: 1 }).lane({
    async reconcile() {
      if (!shares.holds(name)) return;
      shares.requireLease();
      lane.addAfter(name, (await run()) ?? everyMs);
    },
    onError: (error) => log.info({ task: name, cause: describeError(error) }, 'A periodic task will be retried'),
  });
  cleanUp.defer(() => lane.close());
  for (const table of follows?.tables ?? [])
    cleanUp.defer(database.changes.subscribe(table, () => lane.addAfter(name, follows?.afterChangeMs ?? 0)));
  shares.onChange(() => {
    lane.add(name);
    return lane.finish(() => true);
  });
  lane.add(name);
  return cleanUp;
}
