import { parseQuantity } from '#libs/contract/kube-quantity';
import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { Scope } from '#libs/domain/policy';
import type { Claim, Labels, Volume } from '#libs/kube/objects';
import { MIRRORED } from '../classes.ts';
import { selects } from '../selectors.ts';

// A volume of the super cluster never loses its claimRef, with which it is closed to every other claim. So that also
// tells whose it is.

export const LEFT_TO_LABEL = `${OUR_DOMAIN}/left-to`;
const LEFT_BY_LABEL = `${OUR_DOMAIN}/left-by`;
/** On a mirror: the policy that the real volume had when the mirror was last written. */
export const REAL_POLICY = `${OUR_DOMAIN}/real-reclaim-policy`;

type ClaimRef = NonNullable<Volume['spec']['claimRef']>;

// Not a control plane's own namespace, whose volumes hold etcd.
const TENANTS_NAMESPACE = /^vc-([a-z0-9]+)-/;

export const clusterOfVolume = ({ spec }: Volume): string | undefined =>
  TENANTS_NAMESPACE.exec(spec.claimRef?.namespace ?? '')?.[1];

export const leftLabels = (clusterId: string, tenantId: string): Labels => ({
  [LEFT_BY_LABEL]: clusterId,
  [LEFT_TO_LABEL]: tenantId,
});

/** The id of its cluster or, once that is deleted, of its tenant. */
export function holderOf(volume: Volume): string | undefined {
  const [clusterId, { labels }] = [clusterOfVolume(volume), volume.metadata];
  return clusterId && labels?.[LEFT_BY_LABEL] === clusterId ? labels[LEFT_TO_LABEL] : clusterId;
}

export const byHolder = (volume: Volume): string[] => [holderOf(volume) ?? ''];

export const volumeSize = ({ spec }: Volume): number => parseQuantity(spec.capacity?.storage ?? '0');

export const isToBeRetained = ({ spec }: Volume): boolean => spec.persistentVolumeReclaimPolicy === 'Retain';

/** Whether it takes room that no claim accounts for. */
export const isRetained = (volume: Volume): boolean =>
  isToBeRetained(volume) && (volume.status?.phase === 'Released' || !volume.spec.claimRef?.uid);

export const withPolicy = (persistentVolumeReclaimPolicy: string): object => ({
  spec: { persistentVolumeReclaimPolicy },
});

/** The patch that has an unbound volume deleted. Only one that has lost a claim is, so it is given the uid of none. */
export const destruction = ({ metadata, spec }: Volume): object => ({
  metadata: { resourceVersion: metadata.resourceVersion },
  spec: { persistentVolumeReclaimPolicy: 'Delete', claimRef: { uid: spec.claimRef?.uid ?? metadata.uid } },
});

/** The patch that keeps an unbound volume for one claim. */
export const reservation = ({ metadata }: Volume, namespace: string, name: string): object => ({
  metadata: { resourceVersion: metadata.resourceVersion, labels: { [LEFT_BY_LABEL]: null, [LEFT_TO_LABEL]: null } },
  spec: { claimRef: { namespace, name, uid: null, resourceVersion: null } },
});

export function refTo({ metadata: { namespace, name, uid } }: Claim): ClaimRef {
  return { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name, uid };
}

/** The claim that a volume last had, by the tenant's name for its namespace. */
export function formerClaimOf({ spec: { claimRef = {} } }: Volume): ClaimRef {
  const { namespace = '', name = '', uid } = claimRef;
  return refTo({ metadata: { namespace: namespace.replace(TENANTS_NAMESPACE, ''), name, uid }, spec: {} });
}

/** The tenant has set Delete, and the real volume has not followed yet. Retain wins in any other disagreement. */
export const wantsDeletion = (mirror: Volume): boolean =>
  !isToBeRetained(mirror) && mirror.metadata.annotations?.[REAL_POLICY] === 'Retain';

/** A volume as its tenant sees it. Where and how it is stored is the operator's business. */
export function tenantVolume(
  volume: Volume,
  claimRef: ClaimRef | undefined,
  { nodeView }: Scope,
  mirror?: Volume,
): Volume {
  const { name } = volume.metadata;
  const { capacity, accessModes, volumeMode, storageClassName, nodeAffinity, csi } = volume.spec;
  const { persistentVolumeReclaimPolicy: policy = 'Retain' } = volume.spec;
  const annotations = { ...mirror?.metadata.annotations, ...MIRRORED, [REAL_POLICY]: policy };
  return {
    ...mirror,
    metadata: { ...mirror?.metadata, name, annotations },
    spec: {
      volumeMode,
      nodeAffinity: nodeView === 'nodeless' ? undefined : nodeAffinity,
      csi: { driver: csi?.driver ?? 'volumes.vcm.io', volumeHandle: name },
      ...mirror?.spec,
      capacity,
      accessModes,
      storageClassName,
      claimRef,
      persistentVolumeReclaimPolicy: mirror && wantsDeletion(mirror) ? 'Delete' : policy,
    },
  };
}

function fits(volume: Volume, { spec }: Claim): boolean {
  return (
    (volume.spec.storageClassName ?? '') === (spec.storageClassName ?? '') &&
    volume.spec.volumeMode === spec.volumeMode &&
    volumeSize(volume) >= parseQuantity(spec.resources?.requests?.storage ?? '0') &&
    new Set(spec.accessModes).isSubsetOf(new Set(volume.spec.accessModes))
  );
}

/** As Kubernetes binds: the volume that the claim names, else one that names the claim, else the smallest that is free. */
export function chooseVolume(claim: Claim, volumes: Volume[]): Volume | undefined {
  const { metadata, spec } = claim;
  const namesClaim = ({ spec: { claimRef: ref } }: Volume): boolean =>
    ref?.name === metadata.name && ref.namespace === metadata.namespace && (!ref.uid || ref.uid === metadata.uid);
  const isFree = (volume: Volume): boolean =>
    !volume.spec.claimRef &&
    Boolean(spec.volumeName ?? (!spec.dataSourceRef && selects(spec.selector ?? {}, volume.metadata.labels)));
  const fitting = volumes
    .filter((volume) => volume.metadata.name === (spec.volumeName ?? volume.metadata.name) && fits(volume, claim))
    .sort((one, other) => volumeSize(one) - volumeSize(other));
  return fitting.find(namesClaim) ?? fitting.find(isFree);
}
