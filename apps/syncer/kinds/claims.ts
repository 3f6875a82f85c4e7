import type { Claim } from '#libs/kube/objects';
import { translateClaim, type StorageOffer } from '#libs/translate/claim';
import { isDefaultClass } from '#libs/translate/classes';
import { superNamespace } from '#libs/translate/names';
import { copiedKind, copyStatusUp } from '../copied-kind.ts';
import type { Session } from '../session.ts';
import { CLAIMS } from '../watches.ts';
import { STORAGE } from './classes.ts';
import { CLAIMED_VOLUMES, volumes } from './volumes.ts';

const BOUND = { 'pv.kubernetes.io/bind-completed': 'yes', 'pv.kubernetes.io/bound-by-controller': 'yes' };

export function storageOffer(
  session: Session,
  { metadata: { namespace = '', name } }: Claim,
  copy?: Claim,
): StorageOffer {
  const offered = session.shared(STORAGE.offered);
  return {
    // A claim that has its copy keeps it, whatever is on offer by now.
    classes: [...offered.keys(), ...(copy?.spec.storageClassName ? [copy.spec.storageClassName] : [])],
    hasDefault: offered.values().some(isDefaultClass),
    isOwnVolume(volumeName) {
      const held = session.copies(CLAIMED_VOLUMES).reflector.get(volumeName)?.spec.claimRef;
      const isHeld = held?.namespace === superNamespace(session.scope.clusterId, namespace) && held.name === name;
      return isHeld || copy?.spec.volumeName === volumeName;
    },
  };
}

/** A pending claim goes down as it is, and the super cluster binds it: at once, or when its pod is scheduled. */
export const claims = copiedKind(CLAIMS, (session, enqueue) => {
  const sources = session.watch(CLAIMS);
  session.copies(CLAIMED_VOLUMES);
  session.shared(STORAGE.offered, () => sources.keys().forEach((key) => enqueue(key)));

  async function showBinding(source: Claim, { spec: { volumeName, storageClassName } }: Claim): Promise<Claim> {
    if (!volumeName || (source.spec.volumeName && source.metadata.annotations?.['pv.kubernetes.io/bind-completed']))
      return source;
    await session.converge(volumes, volumeName);
    const patch = {
      metadata: { uid: source.metadata.uid, annotations: BOUND },
      spec: { volumeName, storageClassName },
    };
    return sources.remember(await session.tenant.patch(CLAIMS.resource, source.metadata, patch));
  }

  return {
    translate: (source, copy) => translateClaim(source, session.scope, storageOffer(session, source, copy)),
    async copyUp(source, copy): Promise<void> {
      await copyStatusUp(sources, await showBinding(source, copy), copy.status);
    },
    // A new copy would get a new, empty volume, and hide the loss.
    async onRefusal(source, copy): Promise<void> {
      if (!copy && source.status?.phase === 'Bound')
        await copyStatusUp(sources, source, { ...source.status, phase: 'Lost' });
    },
  };
});
