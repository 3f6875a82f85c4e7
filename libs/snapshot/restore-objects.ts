import { isOurKey } from '#libs/domain/ownership';
import type { Claim, Service } from '#libs/kube/objects';
import { originOf, originUid, pickKeys } from '#libs/translate/metadata';
import { RESTORED_AS, type RestoredAs } from '#libs/translate/restored-service';
import type { Objects } from './messages.ts';
import { StoredObject } from './stored-object.ts';

type StoredClaim = Objects['PersistentVolumeClaim'];

/** A pod that ran when the snapshot was taken, and does not now, is to be scheduled again. */
export function restorePod(pod: Objects['Pod']): void {
  const { phase, qosClass } = pod.status;
  if (phase === 'Succeeded' || phase === 'Failed') return;
  delete pod.spec.nodeName;
  delete pod.spec.ephemeralContainers;
  pod.status = { phase: 'Pending', qosClass };
}

/**
 * Only the super cluster can allocate an address, and only through the API. So a Service that no longer has its
 * address is stored as an ExternalName, which the syncer turns back.
 */
export function restoreService(
  service: Objects['Service'],
  copy: Service | undefined,
  wantsFormerAddress: boolean,
): void {
  const { spec, metadata } = service;
  const { clusterIP } = spec;
  if (!clusterIP || clusterIP === 'None') return;
  const nodePorts = spec.ports.map(({ nodePort = 0 }) => nodePort);
  const isHeld =
    copy?.spec.clusterIP === clusterIP &&
    nodePorts.every((port, index) => port === (copy.spec.ports?.[index]?.nodePort ?? 0));
  if (isHeld) return;
  const restoredAs: RestoredAs = {
    type: spec.type,
    internalTrafficPolicy: spec.internalTrafficPolicy || undefined,
    former: wantsFormerAddress ? { clusterIP, nodePorts } : undefined,
  };
  metadata.annotations = { ...metadata.annotations, [RESTORED_AS]: Buffer.from(JSON.stringify(restoredAs)) };
  delete spec.clusterIP;
  delete spec.clusterIPs;
  delete spec.healthCheckNodePort;
  for (const port of spec.ports) delete port.nodePort;
  spec.type = 'ExternalName';
  spec.externalName = 'restoring.vcm.internal';
  service.status = {};
}

const sizeOf = ({ spec }: Claim): StoredClaim['spec']['resources'] => ({
  requests: { storage: { text: spec.resources?.requests?.storage ?? '0' } },
});

/** A claim keeps the volume that it still has, at its present size. Otherwise it gets a new, empty one. */
export function restoreClaim(claim: StoredClaim, copy: Claim | undefined): void {
  const { spec, metadata } = claim;
  if (copy) {
    spec.resources = sizeOf(copy);
    return;
  }
  const annotations = Object.entries(metadata.annotations ?? {});
  metadata.annotations = Object.fromEntries(annotations.filter(([key]) => !key.startsWith('pv.kubernetes.io/')));
  delete spec.volumeName;
  // What it was cloned from may be gone, or have changed.
  delete spec.dataSource;
  delete spec.dataSourceRef;
  claim.status = { phase: 'Pending' };
}

/** The tenant's claim that a copy stands for. It has the copy's whole spec, most of which can never change. */
export function claimFor(copy: Claim): StoredObject<'PersistentVolumeClaim'> {
  const { accessModes, storageClassName, volumeMode = 'Filesystem' } = copy.spec;
  const { dataSource, dataSourceRef, selector, volumeAttributesClassName } = copy.spec;
  return StoredObject.create('PersistentVolumeClaim', {
    metadata: {
      name: '',
      ...originOf(copy),
      uid: originUid(copy) ?? '',
      labels: pickKeys(copy.metadata.labels, (key) => !isOurKey(key)),
      finalizers: ['kubernetes.io/pvc-protection'],
    },
    spec: {
      accessModes,
      resources: sizeOf(copy),
      selector,
      storageClassName,
      volumeMode,
      dataSource: dataSource && { ...dataSource, apiGroup: dataSource.apiGroup || undefined },
      dataSourceRef: dataSourceRef && { ...dataSourceRef, apiGroup: dataSourceRef.apiGroup || undefined },
      volumeAttributesClassName: volumeAttributesClassName || undefined,
    },
    status: { phase: 'Pending' },
  });
}

export const namespaceNamed = (name: string): StoredObject<'Namespace'> =>
  StoredObject.create('Namespace', {
    metadata: { name, uid: crypto.randomUUID() },
    spec: { finalizers: ['kubernetes'] },
    status: { phase: 'Active' },
  });
