import { superNamespace } from '#libs/domain/names';
import type { Claim } from '#libs/kube/objects';
import { VOLUMES } from '#libs/kube/resources';
import { isMirrored } from '#libs/translate/classes';
import { chooseVolume, refTo, reservation } from '#libs/translate/storage/volume';
import { NotYet } from '../../engine/kind.ts';
import type { Session } from '../../engine/session.ts';
import { OwnVolumes } from './own-volumes.ts';

/** If the tenant has made a retained volume available to a claim, keeps it for that claim in both clusters. */
export async function reserveRetainedVolume(session: Session, claim: Claim, copy: Claim | undefined): Promise<void> {
  if (copy?.spec.volumeName || claim.metadata.deletionTimestamp) return;
  const own = new OwnVolumes(session);
  const spare = new Map(own.spare().map((volume) => [volume.metadata.name, volume]));
  if (spare.size === 0) return;
  // A cache that is a moment behind would give the claim a new, empty volume.
  const mirrors = (await session.tenant.list(VOLUMES)).filter(
    (each) => isMirrored(each) && spare.has(each.metadata.name),
  );
  const mirror = chooseVolume(claim, mirrors);
  const volume = spare.get(mirror?.metadata.name ?? '');
  if (!mirror || !volume || own.reservedFor(claim) === volume) return;
  if (volume.status?.phase === 'Bound') throw new NotYet('The earlier claim of the volume is still being removed');
  await session.tenant.replace(VOLUMES, { ...mirror, spec: { ...mirror.spec, claimRef: refTo(claim) } });
  const { namespace = '', name } = claim.metadata;
  await own.patch(volume, reservation(volume, superNamespace(session.scope.clusterId, namespace), name));
}
