import { availableParallelism } from 'node:os';
import type { Database } from '#libs/db/database';
import { FairQueue } from '#libs/kube/fair-queue';
import { describeError } from '#libs/runtime/errors';
import type { Context, ReconcilerOptions } from './context.ts';
import { provision } from './provision.ts';
import { tearDown } from './tear-down.ts';

/** Control planes that are our child processes ended with the last run, whatever their records say. */
export async function forgetLaunches({ prisma }: Database): Promise<void> {
  await prisma.cluster.updateMany({ data: { endpoint: null, conditions: {}, epoch: { increment: 1 } } });
}

async function reconcile(context: Context, id: string): Promise<void> {
  await context.directory.refresh(id);
  const record = context.directory.get(id);
  if (!record) await context.driver.stop(id);
  else if (record.deletedAt) await tearDown(context, record);
  else await provision(context, record);
}

/** Makes the control planes what their records want. */
export function startReconciler(options: ReconcilerOptions): AsyncDisposable {
  const { directory, driver, log } = options;
  const stopping = new AbortController();
  // A start is all computation, so more at once only makes each one slower.
  const concurrency = availableParallelism() + 2;
  const lane = new FairQueue({ concurrency, perLane: concurrency }).lane({
    reconcile: (id) => reconcile(context, id),
    onError: (error, id) => log.warn({ cluster: id, cause: describeError(error) }, 'A cluster is not ready'),
    longestRetryMs: 2000,
  });
  const revisit = (id: string, afterMs?: number): void => (afterMs ? lane.addAfter(id, afterMs) : lane.add(id));
  const context: Context = { ...options, revisit, signal: stopping.signal };
  const stopListening = directory.onChange((id) => revisit(id));
  for (const { id } of directory.all()) revisit(id);
  return {
    async [Symbol.asyncDispose]() {
      stopListening();
      stopping.abort();
      await lane.close();
      await driver.close();
    },
  };
}
