import type { ClusterRecord } from '#libs/domain/cluster';
import { clusterIdIn } from '#libs/domain/names';
import { ownerSelector } from '#libs/domain/ownership';
import type { Pod } from '#libs/kube/objects';
import { ENDPOINT_SLICES, PODS } from '#libs/kube/resources';
import { originOf } from '#libs/translate/metadata';
import { hasEnded } from '#libs/translate/pod/lifecycle';
import { ownerOf, type Context } from './context.ts';

const LONGEST_GRACE_SECONDS = 60;
// A pod that outstays its grace period by this much is on a dead node, or held by a finalizer.
const STUCK_AFTER_MS = 30_000;

const isCalledOff = ({ directory }: Context, { id, epoch }: ClusterRecord): boolean =>
  directory.get(id)?.epoch !== epoch;

/** Finished pods stay, for their logs. */
const isAwaited = (copy: Pod): boolean => {
  const { deletionTimestamp: deadline } = copy.metadata;
  return deadline ? Date.now() - Date.parse(deadline) < STUCK_AFTER_MS : !hasEnded(copy);
};

/** Hand-written endpoints name pods' addresses, which other tenants' pods will get. The syncer puts them back. */
async function withdrawEndpoints({ host }: Context, labelSelector: string): Promise<void> {
  for (const slice of await host.list(ENDPOINT_SLICES, { labelSelector })) {
    if (originOf(slice)) await host.delete(ENDPOINT_SLICES, slice.metadata);
  }
}

/** Resolves to whether the cluster's pods are gone. On waking, the syncer tells their controllers. */
export async function stopPods(context: Context, record: ClusterRecord): Promise<boolean> {
  const { host, database } = context;
  const labelSelector = ownerSelector(ownerOf(context, record));
  const labelled = await host.list(PODS, { labelSelector });
  const copies = labelled.filter((copy) => clusterIdIn(copy.metadata.namespace ?? '') === record.id && isAwaited(copy));
  const running = copies.filter(
    ({ metadata }) => (metadata.deletionGracePeriodSeconds ?? Infinity) > LONGEST_GRACE_SECONDS,
  );
  if (running.length > 0) {
    await database.clusterStatus.markPodsStopped(record);
    await withdrawEndpoints(context, labelSelector);
  }
  for (const { metadata, spec } of running) {
    if (isCalledOff(context, record)) break;
    const gracePeriodSeconds = Math.min(spec.terminationGracePeriodSeconds ?? Infinity, LONGEST_GRACE_SECONDS);
    await host.delete(PODS, metadata, { gracePeriodSeconds });
  }
  return copies.length === 0;
}
