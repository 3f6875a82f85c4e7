import type { Claim, LabelSelector, Service } from '#libs/kube/objects';
import { originOf, originUid, pickKeys } from '#libs/translate/metadata';
import { isOurKey } from '#libs/domain/ownership';
import { RESTORED_AS, type RestoredAs } from '#libs/translate/restored-service';
import { mapEntries, mapEntry, METADATA, StoredObject } from './stored-object.ts';
import { Message } from './wire.ts';

const PHASE = 1;
const POD = { nodeName: 10, ephemeralContainers: 34, qosClass: 9 };
const CLAIM = {
  accessModes: 1,
  resources: 2,
  volumeName: 3,
  selector: 4,
  storageClassName: 5,
  volumeMode: 6,
  dataSource: 7,
  dataSourceRef: 8,
  attributesClass: 9,
};
const SERVICE = {
  ports: 1,
  clusterIP: 3,
  type: 4,
  externalName: 10,
  healthCheckNodePort: 12,
  clusterIPs: 18,
  internalTrafficPolicy: 22,
};
const NODE_PORT = 5;

const inPhase = (phase: string): Message => new Message().add(PHASE, phase);

/** A pod that ran when the snapshot was taken, and does not now, is to be scheduled anew. */
export function restorePod(pod: StoredObject): void {
  if (pod.isBeingDeleted || ['Succeeded', 'Failed'].includes(pod.status.text(PHASE))) return;
  pod.spec.remove(POD.nodeName, POD.ephemeralContainers);
  pod.status = inPhase('Pending').add(POD.qosClass, pod.status.text(POD.qosClass));
}

/**
 * Only the super cluster can allocate an address, and only through the API. So a Service that no longer has its
 * address is stored as an ExternalName, which the syncer turns back.
 */
export function restoreService(service: StoredObject, copy: Service | undefined, wantsFormerAddress: boolean): void {
  const { spec, metadata } = service;
  const [clusterIP, ports] = [spec.text(SERVICE.clusterIP), spec.children(SERVICE.ports)];
  const nodePorts = ports.map((port) => port.integer(NODE_PORT));
  const isHeld =
    copy?.spec.clusterIP === clusterIP &&
    nodePorts.every((port, index) => port === (copy.spec.ports?.[index]?.nodePort ?? 0));
  if (isHeld || clusterIP === '' || clusterIP === 'None') return;
  const restoredAs: RestoredAs = {
    type: spec.text(SERVICE.type),
    internalTrafficPolicy: spec.text(SERVICE.internalTrafficPolicy) || undefined,
    former: wantsFormerAddress ? { clusterIP, nodePorts } : undefined,
  };
  metadata.add(METADATA.annotations, mapEntry(RESTORED_AS, JSON.stringify(restoredAs)));
  spec.remove(SERVICE.clusterIP, SERVICE.clusterIPs, SERVICE.healthCheckNodePort);
  spec.set(SERVICE.ports, ...ports.map((port) => port.remove(NODE_PORT)));
  spec.set(SERVICE.type, 'ExternalName').set(SERVICE.externalName, 'restoring.vcm.internal');
  service.status = new Message();
}

const sizeOf = ({ spec }: Claim): Message =>
  new Message().add(2, mapEntry('storage', new Message().add(1, spec.resources?.requests?.storage ?? '0')));

/** A claim keeps the volume that it still has, at its present size. Otherwise it gets a new, empty one. */
export function restoreClaim(claim: StoredObject, copy: Claim | undefined): void {
  if (copy) return void claim.spec.set(CLAIM.resources, sizeOf(copy));
  const annotations = claim.metadata.children(METADATA.annotations);
  claim.metadata.set(
    METADATA.annotations,
    ...annotations.filter((entry) => !entry.text(1).startsWith('pv.kubernetes.io/')),
  );
  // What it was cloned from may be gone, or have changed.
  claim.spec.remove(CLAIM.volumeName, CLAIM.dataSource, CLAIM.dataSourceRef);
  claim.status = inPhase('Pending');
}

function referenceTo({ apiGroup, kind, name }: NonNullable<Claim['spec']['dataSource']>): Message {
  return new Message()
    .add(1, ...(apiGroup ? [apiGroup] : []))
    .add(2, kind)
    .add(3, name);
}

function selectorOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Message {
  const requirements = matchExpressions.map(({ key, operator, values = [] }) =>
    new Message()
      .add(1, key)
      .add(2, operator)
      .add(3, ...values),
  );
  return new Message().add(1, ...mapEntries(matchLabels)).add(2, ...requirements);
}

/** The tenant's claim that a copy stands for. It has the copy's whole spec, most of which can never change. */
export function claimFor(copy: Claim): StoredObject {
  const { accessModes = [], storageClassName, volumeMode = 'Filesystem' } = copy.spec;
  const { dataSource, dataSourceRef, selector, volumeAttributesClassName } = copy.spec;
  const claim = StoredObject.create('PersistentVolumeClaim', {
    name: '',
    ...originOf(copy),
    uid: originUid(copy) ?? '',
  });
  claim.metadata.add(METADATA.labels, ...mapEntries(pickKeys(copy.metadata.labels, (key) => !isOurKey(key))));
  claim.metadata.add(METADATA.finalizers, 'kubernetes.io/pvc-protection');
  claim.spec
    .add(CLAIM.accessModes, ...accessModes)
    .add(CLAIM.resources, sizeOf(copy))
    .add(CLAIM.volumeMode, volumeMode);
  if (storageClassName !== undefined) claim.spec.add(CLAIM.storageClassName, storageClassName);
  if (dataSource) claim.spec.add(CLAIM.dataSource, referenceTo(dataSource));
  if (dataSourceRef) claim.spec.add(CLAIM.dataSourceRef, referenceTo(dataSourceRef));
  if (selector) claim.spec.add(CLAIM.selector, selectorOf(selector));
  if (volumeAttributesClassName) claim.spec.add(CLAIM.attributesClass, volumeAttributesClassName);
  claim.status = inPhase('Pending');
  return claim;
}

export function namespaceNamed(name: string): StoredObject {
  const namespace = StoredObject.create('Namespace', { name, uid: crypto.randomUUID() });
  namespace.spec.add(1, 'kubernetes');
  namespace.status = inPhase('Active');
  return namespace;
}
