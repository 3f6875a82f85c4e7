import { NotReady } from '#libs/control-plane/driver';
import type { ClusterRecord } from '#libs/domain/cluster';
import type { OperationRecord } from '#libs/domain/operation';
import type { Context } from '../lifecycle/context.ts';

// Images may take minutes to arrive. A program that keeps ending will not get better.
const PATIENCE_MS = 5 * 60_000;
const HOPELESS_AFTER_MS = 15_000;
const LOOK_AGAIN_MS = 50;

const isHopeless = (fault: Error): boolean =>
  fault instanceof NotReady && ['Crashing', 'NoImage', 'Degraded'].includes(fault.reason);

/** Throws if the operation has been cancelled, or has gone to another manager. */
async function currentRecord(
  { directory, shares }: Context,
  { id, clusterId, step }: OperationRecord,
): Promise<ClusterRecord> {
  await directory.refresh(clusterId);
  const record = directory.get(clusterId);
  if (shares.holds(clusterId) && record?.operations.some((each) => each.id === id && each.step === step)) return record;
  throw new Error('The manager was interrupted');
}

/** Resolves once every program runs as the record says, or with the `fault` for which that is not going to happen. */
export async function comeUp(
  context: Context,
  operation: OperationRecord,
): Promise<{ record: ClusterRecord; fault?: Error }> {
  const { infrastructure, clock, signal } = context;
  const deadline = clock.now() + PATIENCE_MS;
  for (let hopelessSince: number | undefined; ; await clock.sleep(LOOK_AGAIN_MS, { signal })) {
    const before = await currentRecord(context, operation);
    const fault = await infrastructure.provision(before).catch((error: unknown) => error as Error);
    signal.throwIfAborted();
    const hasGivenUp = fault && isHopeless(fault) && clock.now() - (hopelessSince ??= clock.now()) > HOPELESS_AFTER_MS;
    if (!fault || hasGivenUp || clock.now() > deadline)
      return { record: await currentRecord(context, operation), fault };
  }
}
