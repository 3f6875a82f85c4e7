import { capsuleSpec, type CreateCapsule } from '#libs/contract/capsules';
import type { ConfigMap, Container, KubeObject, Metadata, PodSpec } from '#libs/kube/objects';
import { CLAIMS, DEPLOYMENTS, JOBS, SERVICES, type Resource } from '#libs/kube/resources';

export const NAMESPACE = 'default';
// Not under our domain: such labels are taken off a pod's copy, and its Service selects by this one.
export const CAPSULE_LABEL = 'vcm-capsule';

/** A capsule is the ConfigMap that describes it, which owns all else. So it is in snapshots, and kubectl can delete it. */
export interface StoredCapsule {
  spec: CreateCapsule;
  metadata: Metadata;
}

export const recordNameOf = (name: string): string => `capsule-${name}`;

export const recordOf = (spec: CreateCapsule): ConfigMap => ({
  metadata: { name: recordNameOf(spec.name), namespace: NAMESPACE, labels: { [CAPSULE_LABEL]: spec.name } },
  data: { 'capsule.json': JSON.stringify(spec) },
});

/** Undefined for one that its tenant has made unreadable. */
export function readRecord({ metadata, data }: ConfigMap): StoredCapsule | undefined {
  try {
    const spec = capsuleSpec.parse(JSON.parse(data?.['capsule.json'] ?? ''));
    return recordNameOf(spec.name) === metadata.name ? { spec, metadata } : undefined;
  } catch {
    return undefined;
  }
}

/** Kubernetes would expand $(NAME). */
const literally = (text: string): string => text.replaceAll('$', '$$$$');

export const claimNameOf = (capsule: string, volume: string): string => `${capsule}.${volume}`;

function podSpecOf({ name: capsule, containers, volumes, restart }: CreateCapsule): PodSpec {
  const containerOf = ({
    name,
    image,
    command,
    env,
    cpu,
    memory,
    ports,
  }: CreateCapsule['containers'][number]): Container => ({
    name,
    image,
    command: command?.map(literally),
    env: Object.entries(env).map(([variable, value]) => ({ name: variable, value: literally(value) })),
    resources: { limits: { ...(cpu && { cpu }), ...(memory && { memory }) } },
    ports,
    volumeMounts: volumes.map((volume) => ({ name: volume.name, mountPath: volume.mountPath })),
  });
  return {
    restartPolicy: restart,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 10,
    containers: containers.map(containerOf),
    volumes: volumes.map(({ name, size }) =>
      size ? { name, persistentVolumeClaim: { claimName: claimNameOf(capsule, name) } } : { name, emptyDir: {} },
    ),
  };
}

export const workloadKindOf = ({ restart }: CreateCapsule): Resource => (restart === 'Always' ? DEPLOYMENTS : JOBS);

export const hasPorts = ({ containers }: CreateCapsule): boolean => containers.some(({ ports }) => ports.length > 0);

/** What a capsule that runs consists of, with its workload last. */
export function partsOf({ spec, metadata: record }: StoredCapsule): [Resource, KubeObject & { spec: object }][] {
  const labels = { [CAPSULE_LABEL]: spec.name };
  const ownerReferences = [
    { apiVersion: 'v1', kind: 'ConfigMap', name: record.name, uid: record.uid ?? '', blockOwnerDeletion: true },
  ];
  const part = (resource: Resource, content: object, name = spec.name): [Resource, KubeObject & { spec: object }] => [
    resource,
    { metadata: { name, namespace: NAMESPACE, labels, ownerReferences }, spec: content },
  ];
  const ports = spec.containers
    .flatMap((container) => container.ports)
    .map(({ containerPort: port, protocol }) => ({ name: `${protocol.toLowerCase()}-${port}`, port, protocol }));
  const template = { metadata: { labels }, spec: podSpecOf(spec) };
  const workload =
    spec.restart === 'Always'
      ? { template, selector: { matchLabels: labels }, strategy: { type: 'Recreate' } }
      : { template, backoffLimit: spec.restart === 'Never' ? 0 : 2 ** 31 - 1 };
  return [
    ...spec.volumes.flatMap(({ name, size: storage }) =>
      storage
        ? [
            part(
              CLAIMS,
              { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
              claimNameOf(spec.name, name),
            ),
          ]
        : [],
    ),
    ...(ports.length > 0 ? [part(SERVICES, { selector: labels, ports })] : []),
    part(workloadKindOf(spec), workload),
  ];
}
