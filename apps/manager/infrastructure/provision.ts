import { NotReady, type ControlPlane } from '#libs/control-plane/driver';
import type { ClusterRecord } from '#libs/domain/cluster';
import type { Readiness } from '#libs/domain/conditions';
import { describeError } from '#libs/runtime/errors';
import { until } from '#libs/runtime/until';
import { requireStillOurs } from '../lifecycle/context.ts';
import type { Context } from './context.ts';
import { inTurn, launch } from './launch.ts';
import { tendStorage } from './storage.ts';

// After each round, a cause that only someone else can mend is shown. After the last, any cause is.
const ROUND_MS = 3000;
const ROUNDS = 5;

/** Waits for `check`, unless the cluster comes to be unwanted, or another manager's. */
async function patiently(
  context: Context,
  id: string,
  plane: ControlPlane,
  check: () => Promise<boolean>,
): Promise<void> {
  const { directory, shares, signal } = context;
  const isDone = (): Promise<boolean> | boolean =>
    Boolean(directory.get(id)?.deletedAt) || !shares.holds(id) || check();
  for (let round = 1; ; round++) {
    try {
      await until('the control plane', isDone, { timeoutMs: ROUND_MS, intervalMs: 40, signal }).catch(() =>
        plane.requireReady(),
      );
      return;
    } catch (error) {
      if (signal.aborted || round === ROUNDS || (error instanceof NotReady && error.reason !== 'Degraded')) throw error;
    }
  }
}

async function bringUp(context: Context, record: ClusterRecord): Promise<Error | undefined> {
  const { id, endpoint, certifiedUntil, conditions } = record;
  const plane = await launch(context, record);
  context.revisit(id, Math.max(1000, plane.certifiedUntil.getTime() - context.certificateMs / 3 - Date.now()));
  // Before the check of readiness, which a full etcd may be the cause of.
  await tendStorage(context, record, plane);
  // The syncer fills its caches while the API server is still getting ready.
  if (endpoint !== plane.endpoint) await patiently(context, id, plane, () => plane.isServing());
  if (endpoint !== plane.endpoint || certifiedUntil?.getTime() !== plane.certifiedUntil.getTime())
    await context.database.clusterStatus.markLaunched(record, plane.endpoint, plane.certifiedUntil);
  // One that was ready and is not now must say so at once.
  if (!conditions.ControlPlaneReady) await patiently(context, id, plane, () => plane.requireReady().then(() => true));
  return plane.requireReady();
}

/**
 * Makes a cluster's control plane run, and resolves to what is wrong with a replica. Each step reads what is there, so
 * any of them may be cut off and repeated.
 */
export async function provision(context: Context, record: ClusterRecord): Promise<Error | undefined> {
  const show = (readiness: Readiness<'ControlPlaneReady'>): Promise<void> =>
    context.database.clusterStatus.setCondition(record, 'ControlPlaneReady', readiness);
  const warning = await inTurn(context, record.id, () => bringUp(context, record)).catch(async (error: unknown) => {
    requireStillOurs(context);
    await show({
      status: false,
      reason: error instanceof NotReady ? error.reason : 'Starting',
      message: describeError(error),
    });
    throw error;
  });
  await show({ status: true, reason: warning ? 'Degraded' : 'Ready', message: warning?.message });
  return warning;
}
