import type { ClusterRecord } from '#libs/domain/cluster';
import { hasSyncerStopped } from '#libs/domain/conditions';
import { describeError } from '#libs/runtime/errors';
import type { Context } from './context.ts';

const LOOK_AGAIN_MS = 500;

/** Removes all that a deleted cluster has. Its row goes last, so that a crash forgets nothing. */
export async function tearDown({ database, infrastructure, revisit }: Context, record: ClusterRecord): Promise<void> {
  const { clusterStatus } = database;
  const show = (message: string): Promise<void> =>
    clusterStatus.setCondition(record, 'ControlPlaneReady', { status: false, reason: 'Deleting', message });
  if (!hasSyncerStopped(record.conditions)) return;
  await infrastructure.stop(record.id);
  const isGone = await infrastructure.removeFromSuperCluster(record).catch(async (error: unknown) => {
    await show(`Cannot delete its super namespaces: ${describeError(error)}`);
    throw error;
  });
  if (!isGone) {
    await show('Waiting for the super cluster to remove its namespaces');
    return revisit(record.id, LOOK_AGAIN_MS);
  }
  await infrastructure.destroy(record.id);
  await clusterStatus.remove(record);
}
