import { NotReady, type ControlPlane } from '#libs/control-plane/driver';
import type { ClusterRecord, Readiness } from '#libs/domain/cluster';
import { setCondition } from '#libs/db/conditions';
import { describeError } from '#libs/runtime/errors';
import { until } from '#libs/runtime/until';
import type { Context } from '../lifecycle/context.ts';
import { launch } from './launch.ts';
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
  if (endpoint !== plane.endpoint || certifiedUntil?.getTime() !== plane.certifiedUntil.getTime()) {
    const data = { endpoint: plane.endpoint, certifiedUntil: plane.certifiedUntil };
    await context.database.prisma.cluster.update({ where: { id }, data });
  }
  // One that was ready and is not now must say so at once.
  if (!conditions.ControlPlaneReady) await patiently(context, id, plane, () => plane.requireReady().then(() => true));
  return plane.requireReady();
}

/**
 * Makes a cluster's control plane run, and resolves to what is wrong with a replica. Each step reads what is there, so
 * any of them may be cut off and repeated.
 */
export async function provision(context: Context, record: ClusterRecord): Promise<Error | undefined> {
  const { database, driver, starts, shares, signal } = context;
  const show = (readiness: Readiness): Promise<void> => setCondition(database, record, 'ControlPlaneReady', readiness);
  const attempt = (): ReturnType<typeof bringUp> => {
    signal.throwIfAborted();
    return bringUp(context, record);
  };
  const warning = await (driver.isRunning(record.id) ? attempt() : starts(attempt)).catch(async (error: unknown) => {
    signal.throwIfAborted();
    shares.requireLease();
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
