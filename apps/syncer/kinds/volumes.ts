import { applyIfChanged } from '#libs/kube/apply-if-changed';
import { keyOf, type Volume } from '#libs/kube/objects';
import { VOLUMES } from '#libs/kube/resources';
import { tenantVolume } from '#libs/translate/claim';
import { isMirrored } from '#libs/translate/classes';
import { originKey, originUid } from '#libs/translate/metadata';
import { clusterIdIn } from '#libs/translate/names';
import { isOwnedBy } from '#libs/translate/ownership';
import { copyStatusUp } from '../copied-kind.ts';
import type { Kind } from '../kind.ts';
import { CLAIMS, type Watch } from '../watches.ts';

const TENANT_VOLUMES: Watch<Volume> = { resource: VOLUMES };
export const CLAIMED_VOLUMES: Watch<Volume> = {
  resource: VOLUMES,
  clusterOf: ({ spec }) => clusterIdIn(spec.claimRef?.namespace ?? ''),
};

/** Shows the tenant the volumes that its claims are bound to. Volumes that it makes itself never go down. */
export const volumes: Kind = {
  name: 'volumes',
  start(session, enqueue) {
    const real = session.copies(CLAIMED_VOLUMES);
    const mirrors = session.watch(TENANT_VOLUMES);
    const claims = session.watch(CLAIMS);
    const claimCopies = session.copies(CLAIMS);
    real.onChange(({ metadata }) => enqueue(metadata.name));
    mirrors.onChange(({ metadata }) => enqueue(metadata.name));
    claimCopies.onChange(({ spec }) => spec.volumeName && enqueue(spec.volumeName));

    async function reconcile(name: string): Promise<void> {
      const volume = real.reflector.get(name);
      const mirror = mirrors.get(name);
      if (mirror && !isMirrored(mirror)) return;
      const { namespace, name: claimName = '', uid } = volume?.spec.claimRef ?? {};
      const copy = claimCopies.reflector.get(keyOf({ namespace, name: claimName }));
      const isOurs = copy && copy.metadata.uid === uid && isOwnedBy(copy, session.scope);
      const claim = isOurs ? claims.get(originKey(copy) ?? '') : undefined;
      if (volume && copy && claim && claim.metadata.uid === originUid(copy)) {
        const written = await applyIfChanged(mirrors, tenantVolume(volume, claim, session.scope), mirror);
        await copyStatusUp(mirrors, written, { ...written.status, phase: 'Bound' });
      } else if (mirror) {
        // A bound volume is protected from deletion.
        await copyStatusUp(mirrors, mirror, { ...mirror.status, phase: 'Released' });
        if (!mirror.metadata.deletionTimestamp) await session.tenant.delete(VOLUMES, mirror.metadata);
      }
    }

    return { keys: () => [...real.all().map(({ metadata }) => metadata.name), ...mirrors.keys()], reconcile };
  },
};
