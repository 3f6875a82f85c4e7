import type { ClusterRecord } from '#libs/domain/cluster';
import { clusterIdIn } from '#libs/domain/names';
import { ownerSelector } from '#libs/domain/ownership';
import type { KubeClient } from '#libs/kube/client';
import type { Namespace } from '#libs/kube/objects';
import { NAMESPACES, pathOf, PODS } from '#libs/kube/resources';
import { ownerOf, type Context } from './context.ts';

// A pod's own grace period is the tenant's to choose, and could hold the deletion up for any time.
const GRACE_SECONDS = 2;

async function deleteNamespace(host: KubeClient, { metadata }: Namespace): Promise<void> {
  const body = { gracePeriodSeconds: GRACE_SECONDS };
  await host.json('DELETE', pathOf(PODS, { namespace: metadata.name }), { body });
  await host.delete(NAMESPACES, metadata);
}

export async function removeFromSuperCluster(context: Context, record: ClusterRecord): Promise<boolean> {
  const labelled = await context.host.list(NAMESPACES, { labelSelector: ownerSelector(ownerOf(context, record)) });
  // Anyone who can label a namespace could put our labels on it.
  const owned = labelled.filter(({ metadata }) => clusterIdIn(metadata.name) === record.id);
  for (const namespace of owned)
    if (!namespace.metadata.deletionTimestamp) await deleteNamespace(context.host, namespace);
  if (owned.length === 0) await context.leftVolumes.leave(record);
  return owned.length === 0;
}
