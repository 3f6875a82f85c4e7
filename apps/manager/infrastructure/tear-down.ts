import type { ClusterRecord } from '#libs/domain/cluster';
import { setCondition } from '#libs/db/conditions';
import type { KubeClient } from '#libs/kube/client';
import type { Namespace } from '#libs/kube/objects';
import { NAMESPACES, pathOf, PODS } from '#libs/kube/resources';
import { describeError } from '#libs/runtime/errors';
import { clusterIdIn } from '#libs/domain/names';
import { ownerSelector } from '#libs/domain/ownership';
import { ownerOf, type Context } from '../lifecycle/context.ts';

// A pod's own grace period is the tenant's to choose, and could hold the deletion up for any time.
const GRACE_SECONDS = 2;
const SNAPSHOTS_OUTLIVE_MS = 30 * 86_400_000;
const LOOK_AGAIN_MS = 500;

async function deleteNamespace(host: KubeClient, { metadata }: Namespace): Promise<void> {
  const body = { gracePeriodSeconds: GRACE_SECONDS };
  await host.json('DELETE', pathOf(PODS, { namespace: metadata.name }), { body });
  await host.delete(NAMESPACES, metadata);
}

/** Returns how many are still there. */
async function deleteSuperNamespaces(context: Context, record: ClusterRecord): Promise<number> {
  const labelled = await context.host.list(NAMESPACES, { labelSelector: ownerSelector(ownerOf(context, record)) });
  // Anyone who can label a namespace could put our labels on it.
  const owned = labelled.filter(({ metadata }) => clusterIdIn(metadata.name) === record.id);
  for (const namespace of owned)
    if (!namespace.metadata.deletionTimestamp) await deleteNamespace(context.host, namespace);
  return owned.length;
}

/** Removes all that a deleted cluster has. Its row goes last, so that a crash forgets nothing. */
export async function tearDown(context: Context, record: ClusterRecord): Promise<void> {
  const { database, driver } = context;
  const show = (message: string): Promise<void> =>
    setCondition(database, record, 'ControlPlaneReady', { status: false, reason: 'Deleting', message });
  // Until then, the syncer would put back what we delete.
  if (record.conditions.SyncerReady?.reason !== 'Stopped') return;
  await driver.stop(record.id);
  const remaining = await deleteSuperNamespaces(context, record).catch(async (error: unknown) => {
    await show(`Cannot delete its super namespaces: ${describeError(error)}`);
    throw error;
  });
  if (remaining > 0) {
    await show('Waiting for the super cluster to remove its namespaces');
    return context.revisit(record.id, LOOK_AGAIN_MS);
  }
  await context.leftVolumes.leave(record);
  await driver.destroy(record.id);
  const { cluster, snapshot } = database.prisma;
  const clusterId = record.id;
  await snapshot.updateMany({
    where: { clusterId, state: { in: ['Pending', 'Failed'] } },
    data: { state: 'Deleting' },
  });
  await snapshot.updateMany({ where: { clusterId }, data: { expiresAt: new Date(Date.now() + SNAPSHOTS_OUTLIVE_MS) } });
  await cluster.deleteMany({ where: { id: clusterId } });
}
