import { superNamespace } from '#libs/domain/names';
import { ownerLabels } from '#libs/domain/ownership';
import type { Pod } from '#libs/kube/objects';
import { PODS } from '#libs/kube/resources';
import { originUid } from '#libs/translate/metadata';
import { hasEnded } from '#libs/translate/pod/lifecycle';
import { lostStatus } from '#libs/translate/pod/status';
import type { PodSync } from './pod-sync.ts';
import { reportStatus } from './report.ts';

const graceOf = ({ metadata }: Pod): number =>
  metadata.deletionTimestamp ? (metadata.deletionGracePeriodSeconds ?? 0) : Infinity;

/** Whichever of the two is being deleted, or with the shorter grace period, the other follows. */
export async function shareDeletion({ session }: PodSync, pod: Pod, copy: Pod): Promise<void> {
  const [ours, theirs] = [graceOf(pod), graceOf(copy)];
  if (ours < theirs) return session.host.delete(PODS, copy.metadata, { gracePeriodSeconds: ours });
  // A copy that never had a node is recreated, and the record of a pod that has ended is the tenant's to keep.
  if (ours !== Infinity || theirs === Infinity || !copy.spec.nodeName || hasEnded(pod)) return;
  // The pod itself must not be gone before its copy is.
  await session.tenant.delete(PODS, pod.metadata, { gracePeriodSeconds: Math.max(theirs, 1) });
}

/** A copy also leaves our watch when someone takes our labels off it. */
async function reclaimCopy({ session, copies }: PodSync, pod: Pod, name: string): Promise<boolean> {
  const ref = { namespace: superNamespace(session.scope.clusterId, pod.metadata.namespace ?? ''), name };
  const live = await session.host.get(PODS, ref);
  if (!live || originUid(live) !== pod.metadata.uid) return false;
  copies.reflector.remember(await session.host.patch(PODS, ref, { metadata: { labels: ownerLabels(session.scope) } }));
  return true;
}

/** Ends a pod whose copy is gone, as its kubelet would. `last` is the copy as it was last seen. */
export async function endPod(sync: PodSync, pod: Pod, last: Pod | undefined): Promise<void> {
  const remove = async ({ metadata }: Pod): Promise<void> => {
    // A delete that was cut off may have set the grace period to 0, and left the pod there.
    if (metadata.deletionGracePeriodSeconds !== 0 || !metadata.finalizers?.length)
      await sync.session.tenant.delete(PODS, metadata, { gracePeriodSeconds: 0 });
  };
  if (hasEnded(pod) && graceOf(pod) === Infinity) return;
  if (hasEnded(pod) && graceOf(pod) === 0) return remove(pod);
  if (!last?.metadata.deletionTimestamp && (await reclaimCopy(sync, pod, (last ?? pod).metadata.name))) return;
  let ended = last && pod.spec.nodeName ? await reportStatus(sync, pod, last, false) : pod;
  if (!hasEnded(ended)) ended = await sync.writeStatus(ended, lostStatus(ended));
  await remove(ended);
}
