import { equivalent } from '#libs/domain/compare';
import type { KubeObject, Volume } from '#libs/kube/objects';
import { checkMirrorDeletion, checkMirrorEdit } from '#libs/translate/mirror-edits';
import { Refusal } from '#libs/translate/refusal';
import { isToBeRetained, REAL_POLICY } from '#libs/translate/storage/volume';
import type { Session } from '../engine/session.ts';
import { hasLiveClaim, OwnVolumes } from '../kinds/storage/own-volumes.ts';
import type { AdmissionRequest, Verdict } from './admission.ts';

async function admitVolume(session: Session, old: Volume, edited: Volume, dryRun = false): Promise<Verdict> {
  if (
    old.status?.phase === 'Bound' &&
    !equivalent(old.spec.claimRef, edited.spec.claimRef) &&
    (await hasLiveClaim(session, old))
  )
    throw new Refusal(
      `The volume is bound. Delete the claim "${old.spec.claimRef?.name}" before you change its claimRef.`,
    );
  if (isToBeRetained(old) || !isToBeRetained(edited) || dryRun) return {};
  // Before the edit is accepted, since the claim may be deleted a moment later.
  const own = new OwnVolumes(session);
  const volume = own.get(old.metadata.name);
  if (!volume || (!isToBeRetained(volume) && volume.status?.phase === 'Released'))
    throw new Refusal('It is too late: the volume is being deleted.');
  await own.retain(volume);
  return { patch: [{ op: 'add', path: `/metadata/annotations/${REAL_POLICY.replace('/', '~1')}`, value: 'Retain' }] };
}

/** Honours or refuses an edit of an object that the syncer has brought up from the super cluster. */
export async function admitMirrorEdit(session: Session, request: AdmissionRequest<KubeObject>): Promise<Verdict> {
  const { operation, object, oldObject: old, subResource, dryRun } = request;
  if (!old) return {};
  if (operation === 'DELETE') checkMirrorDeletion(old);
  else checkMirrorEdit(old, object, subResource);
  const isVolumeEdit = operation === 'UPDATE' && old.kind === 'PersistentVolume' && !subResource;
  return isVolumeEdit ? admitVolume(session, old as Volume, object as Volume, dryRun) : {};
}
