import { Degraded, type ControlPlane } from '#libs/control-plane/driver';
import type { ClusterRecord, Readiness } from '#libs/db/cluster-record';
import { setCondition } from '#libs/db/conditions';
import { describeError } from '#libs/runtime/errors';
import { until } from '#libs/runtime/until';
import { ownerOf, type Context } from './context.ts';
import { ensureNetwork, publishEndpoints } from './system-namespace.ts';

// After this, the cause is shown and other clusters get their turn.
const PATIENCE_MS = 15_000;

async function launch(context: Context, record: ClusterRecord): Promise<ControlPlane> {
  const { database, directory, driver, host, log } = context;
  const { id, version } = record;
  const network = await ensureNetwork(host, ownerOf(context, record), record.network).catch((error: unknown) => {
    throw new Error('The super cluster did not allocate its addresses', { cause: error });
  });
  if (!record.network) await database.prisma.cluster.update({ where: { id }, data: { network } });
  return driver.launch({ id, release: version.release, keys: directory.keysOf(record), ...network }, (cause) => {
    log.warn({ cluster: id, cause }, 'Restarting a program of a control plane');
    context.revisit(id);
  });
}

/** Waits for `check`, unless the cluster comes to be unwanted. */
async function patiently(context: Context, { id }: ClusterRecord, check: () => Promise<boolean>): Promise<void> {
  const isDone = (): Promise<boolean> | boolean => Boolean(context.directory.get(id)?.deletedAt) || check();
  await until('the control plane', isDone, { timeoutMs: PATIENCE_MS, intervalMs: 40, signal: context.signal });
}

/** The syncer fills its caches while the API server is still getting ready. */
async function announce(context: Context, record: ClusterRecord, plane: ControlPlane): Promise<void> {
  await publishEndpoints(context.host, ownerOf(context, record), plane.address);
  await patiently(context, record, plane.isServing).catch(plane.requireReady);
  await context.database.prisma.cluster.update({ where: { id: record.id }, data: { endpoint: plane.endpoint } });
}

async function bringUp(context: Context, record: ClusterRecord): Promise<void> {
  const plane = context.driver.running(record.id) ?? (await launch(context, record));
  if (record.endpoint !== plane.endpoint) await announce(context, record, plane);
  // One that was ready and is not now must say so at once.
  if (record.conditions.ControlPlaneReady) await plane.requireReady();
  else await patiently(context, record, plane.requireReady).catch(plane.requireReady);
}

/** Makes a cluster's control plane run. Each step reads what is there, so any of them may be cut off and repeated. */
export async function provision(context: Context, record: ClusterRecord): Promise<void> {
  const show = (readiness: Readiness): Promise<void> =>
    setCondition(context.database, record, 'ControlPlaneReady', readiness);
  try {
    await bringUp(context, record);
  } catch (error) {
    context.signal.throwIfAborted();
    await show({
      status: false,
      reason: error instanceof Degraded ? 'Degraded' : 'Starting',
      message: describeError(error),
    });
    throw error;
  }
  await show({ status: true, reason: 'Ready' });
}
