import type { Claim } from '#libs/kube/objects';
import type { Indexer } from '#libs/kube/store';
import { isDefaultClass } from '#libs/translate/classes';
import { type StorageOffer, takenSizeOf, translateClaim } from '#libs/translate/storage/claim';
import { copiedKind, copyStatusUp } from '../../engine/copied-kind.ts';
import type { Session } from '../../engine/session.ts';
import { CLAIMS, REAL_VOLUMES, TENANT_VOLUMES } from '../../engine/watches.ts';
import { STORAGE } from '../classes.ts';
import { OwnVolumes } from './own-volumes.ts';
import { reserveRetainedVolume } from './rebind.ts';
import { volumes } from './volumes.ts';

const BOUND = { 'pv.kubernetes.io/bind-completed': 'yes', 'pv.kubernetes.io/bound-by-controller': 'yes' };

const byPhase: Indexer<Claim> = ({ status }) => [status?.phase ?? ''];

export function storageOffer(session: Session, claim: Claim): StorageOffer {
  const [offered, own] = [session.shared(STORAGE.offered), new OwnVolumes(session)];
  const mirrors = session.watch(STORAGE.all);
  return {
    classes: [...offered.keys()],
    // The tenant may have turned the default off.
    hasDefault: offered
      .values()
      .some((real) => isDefaultClass(real) && isDefaultClass(mirrors.get(real.metadata.name) ?? real)),
    reserved: own.reservedFor(claim),
    isOwnVolume: (name) => own.get(name) !== undefined,
  };
}

/** A pending claim goes down as it is, and the super cluster binds it: at once, or when its pod is scheduled. */
export const claims = copiedKind(CLAIMS, (session, enqueue) => {
  const sources = session.watch(CLAIMS);
  session.shared(REAL_VOLUMES);
  session.watch(TENANT_VOLUMES).onChange(({ status }, { current }) => {
    if (current && status?.phase === 'Available') for (const key of sources.keysBy(byPhase, 'Pending')) enqueue(key);
  });
  const revisitAll = (): void => sources.keys().forEach((key) => enqueue(key));
  session.shared(STORAGE.offered, revisitAll);
  session.watch(STORAGE.all).onChange(revisitAll);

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
    prepare: (source, copy) => reserveRetainedVolume(session, source, copy),
    translate: (source, copy) => translateClaim(source, session.scope, storageOffer(session, source), copy),
    // The budget has counted a retained volume all along.
    credit: (wanted, copy) => ({ storage: takenSizeOf(wanted) - takenSizeOf(copy) }),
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
