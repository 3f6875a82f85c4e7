import { FairQueue } from '#libs/kube/fair-queue';
import { describeError } from '#libs/runtime/errors';
import type { ReconcilerOptions } from './lifecycle/context.ts';

export interface Chore {
  runAfter: (delayMs: number) => void;
  stop: () => Promise<void>;
}

/** Work for the whole installation, which one manager does at a time. It runs at once, and again if it fails. */
export function startChore({ shares, log }: ReconcilerOptions, name: string, work: () => Promise<void>): Chore {
  const lane = new FairQueue({ concurrency: 1, perLane: 1 }).lane({
    async reconcile() {
      if (!shares.holds(name)) return;
      shares.requireLease();
      await work();
    },
    onError: (error) => log.info({ chore: name, cause: describeError(error) }, 'A chore will be retried'),
  });
  shares.onChange(() => {
    lane.add(name);
    return lane.finish(() => true);
  });
  lane.add(name);
  return { runAfter: (delayMs) => lane.addAfter(name, delayMs), stop: () => lane.close() };
}
