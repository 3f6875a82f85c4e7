import type { Pod } from '#libs/kube/objects';
import { PODS } from '#libs/kube/resources';
import { helperImageFallback } from '#libs/translate/pod/hosts';
import { gatesToSend } from '#libs/translate/pod/status';
import { containersOf } from '#libs/translate/pod/step';
import { podUpdates } from '#libs/translate/pod/updates';
import { Refusal } from '#libs/translate/refusal';
import { asRefusal } from '../../engine/refusals.ts';
import type { PodSync } from './pod-sync.ts';

const changesImages = (pod: Pod, copy: Pod): boolean =>
  containersOf(pod.spec).some(
    ({ name, image }) => containersOf(copy.spec).find((each) => each.name === name)?.image !== image,
  );

/** A container keeps its pull policy when its image is changed. */
function requireVerifiedImages({ session }: PodSync, wanted: Pod, copy: Pod): void {
  const had = containersOf(copy.spec);
  const containers = containersOf(wanted.spec).flatMap(({ name, image }) => {
    const before = had.find((each) => each.name === name);
    return before && before.image !== image ? { ...before, image } : [];
  });
  const repository = session.syncer.privateImages?.unverifiedIn({ metadata: copy.metadata, spec: { containers } });
  if (repository)
    throw new Refusal(
      `A running pod cannot change to an image of the private repository ${repository}. Make the pod anew.`,
    );
}

/** Sends down what the tenant has changed in a pod. Returns the copy as it then is, or undefined if it must be recreated. */
export async function updateCopy(sync: PodSync, pod: Pod, copy: Pod): Promise<Pod | undefined> {
  const { session, copies } = sync;
  const { uid, resourceVersion } = copy.metadata;
  if (changesImages(pod, copy)) await session.syncer.privateImages?.register(pod);
  const wanted = sync.translate(pod);
  if (changesImages(pod, copy)) requireVerifiedImages(sync, wanted, copy);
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
