import { equivalent } from '#libs/domain/compare';
import { keyOf, type Volume } from '#libs/kube/objects';
import { VOLUMES } from '#libs/kube/resources';
import { isMirrored } from '#libs/translate/classes';
import {
  destruction,
  formerClaimOf,
  isToBeRetained,
  refTo,
  tenantVolume,
  wantsDeletion,
  withPolicy,
} from '#libs/translate/storage/volume';
import { copyStatusUp } from '../../engine/copied-kind.ts';
import type { Kind } from '../../engine/kind.ts';
import { CLAIMS, REAL_VOLUMES, TENANT_VOLUMES } from '../../engine/watches.ts';
import { hasLiveClaim, OwnVolumes } from './own-volumes.ts';

// The hook sets Retain on the real volume while the tenant's write is under way, which ours must not get ahead of.
const YIELD_MS = 2000;

/** Shows the tenant its bound and its retained volumes, and sends their reclaim policy down. Its own never go down. */
export const volumes: Kind = {
  name: 'volumes',
  start(session, enqueue) {
    const own = new OwnVolumes(session);
    const [mirrors, claims] = [session.watch(TENANT_VOLUMES), session.watch(CLAIMS)];
    const deletedByTenant = new Set<string>();
    session.shared(REAL_VOLUMES, (volume, { previous }) => {
      const isNowRetained = previous && isToBeRetained(volume) && !isToBeRetained(previous);
      if (own.has(volume) || own.has(previous))
        enqueue(volume.metadata.name, isNowRetained ? { afterMs: YIELD_MS } : undefined);
    });
    mirrors.onChange((mirror, { current }) => {
      if (!current && wantsDeletion(mirror)) deletedByTenant.add(mirror.metadata.name);
      enqueue(mirror.metadata.name);
    });
    for (const store of [claims, session.copies(CLAIMS)])
      store.onChange(({ spec }) => spec.volumeName && enqueue(spec.volumeName));
    // A cluster of the pool gets its tenant, and with it what that tenant's deleted clusters have left.
    const stop = session.syncer.directory.onChange((id, previous) => {
      if (id === session.scope.clusterId && !previous?.tenantId)
        for (const { metadata } of own.all()) enqueue(metadata.name);
    });
    session.signal.addEventListener('abort', stop);

    async function withMirrorsPolicy(volume: Volume, mirror: Volume): Promise<Volume> {
      if (isToBeRetained(mirror) && !isToBeRetained(volume) && volume.status?.phase === 'Bound')
        return own.retain(volume);
      // A volume that is waiting for a claim is not deleted, whatever its policy.
      if (!wantsDeletion(mirror) || !isToBeRetained(volume) || !mirror.spec.claimRef?.uid) return volume;
      if (own.claimOf(volume)?.metadata.uid === mirror.spec.claimRef.uid)
        return own.patch(volume, withPolicy('Delete'));
      return (await hasLiveClaim(session, mirror)) ? volume : own.patch(volume, destruction(volume));
    }

    /** Once a volume has no claim, its claimRef is the tenant's to edit. */
    async function claimRefOf(volume: Volume, mirror: Volume | undefined): Promise<Volume['spec']['claimRef']> {
      const claim = own.claimOf(volume);
      if (!mirror) return claim ? refTo(claim) : formerClaimOf(volume);
      if (!claim || claim.metadata.uid === mirror.spec.claimRef?.uid) return mirror.spec.claimRef;
      const isThere = await hasLiveClaim(session, { ...mirror, spec: { claimRef: refTo(claim) } });
      return isThere ? refTo(claim) : mirror.spec.claimRef;
    }

    function phaseOf(volume: Volume, { spec: { claimRef: { namespace, name = '', uid } = {} } }: Volume): string {
      if (!uid) return 'Available';
      if (own.claimOf(volume)?.metadata.uid === uid) return 'Bound';
      return claims.get(keyOf({ namespace, name }))?.metadata.uid === uid ? 'Available' : 'Released';
    }

    async function show(volume: Volume, mirror: Volume | undefined): Promise<void> {
      const wanted = tenantVolume(volume, await claimRefOf(volume, mirror), session.scope, mirror);
      const { tenant } = session;
      const isAsWanted = mirror && equivalent(mirror, wanted);
      const written = isAsWanted
        ? mirror
        : mirrors.remember(await (mirror ? tenant.replace(VOLUMES, wanted) : tenant.create(VOLUMES, wanted)));
      await copyStatusUp(mirrors, written, { ...written.status, phase: phaseOf(volume, written) });
    }

    async function reconcile(name: string): Promise<void> {
      const mirror = mirrors.get(name);
      let volume = own.get(name);
      if (mirror && !isMirrored(mirror)) return;
      if (volume && mirror) volume = await withMirrorsPolicy(volume, mirror);
      else if (volume && deletedByTenant.has(name) && !own.claimOf(volume))
        volume = await own.patch(volume, destruction(volume));
      deletedByTenant.delete(name);
      if (volume && (own.claimOf(volume) || isToBeRetained(volume))) return show(volume, mirror);
      if (!mirror) return;
      // A bound volume is protected from deletion.
      await copyStatusUp(mirrors, mirror, { ...mirror.status, phase: 'Released' });
      if (!mirror.metadata.deletionTimestamp) await session.tenant.delete(VOLUMES, mirror.metadata);
    }

    return { keys: () => [...own.all().map(({ metadata }) => metadata.name), ...mirrors.keys()], reconcile };
  },
};
