import { equivalent } from '#libs/domain/compare';
import { isOurKey } from '#libs/domain/ownership';
import type { KubeObject, Node, Volume } from '#libs/kube/objects';
import { isMirrored } from './classes.ts';
import { pickKeys } from './metadata.ts';
import { lostInheritance } from './node.ts';
import { Refusal } from './refusal.ts';
import { isToBeRetained } from './storage/volume.ts';

// The syncer would put back what these refuse. Every other edit of a mirror holds.

const nameOf = ({ kind, metadata }: KubeObject): string => `The ${kind} "${metadata.name}"`;

function changedField(one: object, other: object, except: string[]): string | undefined {
  const [before, after] = [
    new Map<string, unknown>(Object.entries(one)),
    new Map<string, unknown>(Object.entries(other)),
  ];
  return [...before.keys(), ...after.keys()].find(
    (field) => !except.includes(field) && !equivalent(before.get(field), after.get(field)),
  );
}

function fixedPartEdited(old: KubeObject, edited: KubeObject, subresource: string | undefined): string | undefined {
  const statusOf = (object: KubeObject): unknown => (object as Node).status;
  if (subresource) return equivalent(statusOf(old), statusOf(edited)) ? undefined : 'status';
  const isNodeOrVolume = old.kind === 'Node' || old.kind === 'PersistentVolume';
  // Without the mark it is the tenant's own, and left alone.
  if (!isNodeOrVolume) return isMirrored(edited) ? changedField(old, edited, ['metadata', 'status']) : undefined;
  const annotation = changedField(
    pickKeys(old.metadata.annotations, isOurKey),
    pickKeys(edited.metadata.annotations, isOurKey),
    [],
  );
  if (annotation) return `annotation ${annotation}`;
  if (old.kind === 'Node') return lostInheritance(old, edited);
  const field = changedField((old as Volume).spec, (edited as Volume).spec, [
    'claimRef',
    'persistentVolumeReclaimPolicy',
  ]);
  return field && `spec.${field}`;
}

export function checkMirrorEdit(old: KubeObject, edited: KubeObject, subresource?: string): void {
  const part = fixedPartEdited(old, edited, subresource);
  if (part) throw new Refusal(`${nameOf(old)} comes from the shared cluster, and its ${part} cannot be changed here.`);
  if ((edited as Partial<Volume>).spec?.persistentVolumeReclaimPolicy === 'Recycle')
    throw new Refusal('A volume cannot be recycled. Use Retain or Delete.');
}

export function checkMirrorDeletion(old: KubeObject): void {
  if (old.kind !== 'PersistentVolume')
    throw new Refusal(`${nameOf(old)} comes from the shared cluster, and cannot be deleted here.`);
  if (isToBeRetained(old as Volume))
    throw new Refusal(
      `${nameOf(old)} is retained, and its data counts against your budget. To destroy it, set its persistentVolumeReclaimPolicy to Delete.`,
    );
}
