import type { Claim, Volume } from '#libs/kube/objects';
import { MIRRORED } from './classes.ts';
import { copyMetadata } from './metadata.ts';
import type { Scope } from './policy.ts';
import { Refusal } from './refusal.ts';

export interface StorageOffer {
  classes: string[];
  hasDefault: boolean;
  /** Whether the super cluster holds this volume for this very claim. */
  isOwnVolume: (name: string) => boolean;
}

export function checkClaim({ spec }: Claim, { classes, hasDefault, isOwnVolume }: StorageOffer): void {
  const { volumeName, storageClassName, dataSourceRef } = spec;
  const choice = classes.length > 0 ? `Use one of: ${classes.join(', ')}.` : 'The shared cluster offers none.';
  if (dataSourceRef?.namespace) throw new Refusal('spec.dataSourceRef may not name another namespace.');
  if (volumeName) {
    if (isOwnVolume(volumeName)) return;
    throw new Refusal(`The volume "${volumeName}" was not made for this claim. Ask for a StorageClass. ${choice}`);
  }
  if (storageClassName === undefined ? hasDefault : classes.includes(storageClassName)) return;
  const problem = storageClassName ? `The StorageClass "${storageClassName}" is not offered` : 'Name a StorageClass';
  throw new Refusal(`${problem}. ${choice}`);
}

export function translateClaim(source: Claim, scope: Scope, offer: StorageOffer): Claim {
  checkClaim(source, offer);
  return { metadata: copyMetadata(source.metadata, scope), spec: source.spec };
}

/** A bound volume as its tenant sees it. Where and how it is stored is the operator's business. */
export function tenantVolume({ metadata: { name }, spec }: Volume, claim: Claim, { nodeView }: Scope): Volume {
  const { capacity, accessModes, volumeMode, storageClassName, persistentVolumeReclaimPolicy, nodeAffinity } = spec;
  const { namespace, uid } = claim.metadata;
  return {
    metadata: { name, annotations: MIRRORED },
    spec: {
      capacity,
      accessModes,
      volumeMode,
      storageClassName,
      persistentVolumeReclaimPolicy,
      nodeAffinity: nodeView === 'nodeless' ? undefined : nodeAffinity,
      claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name: claim.metadata.name, uid },
      csi: { driver: spec.csi?.driver ?? 'volumes.vcm.io', volumeHandle: name },
    },
  };
}
