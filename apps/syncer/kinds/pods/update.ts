import type { Pod } from '#libs/kube/objects';
import { PODS } from '#libs/kube/resources';
import { helperImageFallback } from '#libs/translate/pod/hosts';
import { gatesToSend } from '#libs/translate/pod/status';
import { podUpdates } from '#libs/translate/pod/updates';
import { asRefusal } from '../../refusals.ts';
import type { PodSync } from './pod-sync.ts';

/** Sends down what the tenant has changed in a pod. Returns the copy as it then is, or undefined if it must be made anew. */
export async function updateCopy(sync: PodSync, pod: Pod, copy: Pod): Promise<Pod | undefined> {
  const { session, copies } = sync;
  const { uid, resourceVersion } = copy.metadata;
  const { replace, resize, main, ephemeral } = podUpdates(sync.translate(pod), copy);
  if (replace) {
    // The version keeps this from a copy that has just been given a node.
    await session.host.delete(PODS, copy.metadata, { ifVersion: resourceVersion });
    return undefined;
  }
  const conditions = gatesToSend(pod, copy);
  const patches: [patch: object | undefined, subresource?: string][] = [
    // Before `main`, which records it as sent.
    [resize, 'resize'],
    [main],
    [ephemeral, 'ephemeralcontainers'],
    [helperImageFallback(copy)],
    [conditions.length > 0 ? { metadata: { uid }, status: { conditions } } : undefined, 'status'],
  ];
  let updated = copy;
  for (const [patch, subresource] of patches) {
    if (!patch) continue;
    const reply = session.host.patch(PODS, copy.metadata, patch, { type: 'strategic', subresource });
    updated = copies.reflector.remember(await reply.catch(asRefusal(session, pod.metadata.namespace)));
  }
  return updated;
}
