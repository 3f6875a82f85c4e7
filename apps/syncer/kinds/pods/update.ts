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
  const wanted = sync.translate(pod);
  const { replace, resize, main, ephemeral = [] } = podUpdates(wanted, copy);
  if (replace) {
    // The version keeps this from a copy that has just been given a node.
    await session.host.delete(PODS, copy.metadata, { ifVersion: resourceVersion });
    return undefined;
  }
  let updated = copy;
  const send = async (patch: object | undefined, subresource?: string): Promise<void> => {
    if (!patch) return;
    const reply = session.host.patch(PODS, copy.metadata, patch, { type: 'strategic', subresource });
    updated = copies.reflector.remember(await reply.catch(asRefusal(session, pod.metadata.namespace)));
  };
  // One change that is refused must not hold up the others.
  const errors: unknown[] = [];
  const note = (error: unknown): void => void errors.push(error);
  if (resize) await sync.withinBudget(pod, wanted, copy, () => send(resize, 'resize')).catch(note);
  await send(errors.length > 0 ? podUpdates(wanted, copy, false).main : main).catch(note);
  for (const patch of ephemeral) await send(patch, 'ephemeralcontainers').catch(note);
  await send(helperImageFallback(copy)).catch(note);
  const conditions = gatesToSend(pod, copy);
  if (conditions.length > 0) await send({ metadata: { uid }, status: { conditions } }, 'status').catch(note);
  if (errors.length > 0) throw errors[0];
  return updated;
}
