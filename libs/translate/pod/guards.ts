import type { Policy } from '#libs/domain/policy';
import type { Pod } from '#libs/kube/objects';
import { Refusal } from '../refusal.ts';
import { containersOf } from './step.ts';

// The node mounts any other type itself, from wherever the pod says, outside the pod's network isolation.
export const VOLUME_TYPES = [
  'configMap',
  'downwardAPI',
  'emptyDir',
  'ephemeral',
  'image',
  'persistentVolumeClaim',
  'projected',
  'secret',
];
export const PROJECTION_TYPES = ['configMap', 'downwardAPI', 'secret', 'serviceAccountToken'];

/** Refuses what Pod Security lets through, but would use the super cluster's identity, devices or network. */
export function checkPod({ spec }: Pod, policy: Policy): void {
  for (const { name, ...source } of spec.volumes ?? []) {
    if (source.csi && policy.inlineVolumeDrivers.includes(source.csi.driver)) continue;
    const type =
      Object.keys(source).find((key) => !VOLUME_TYPES.includes(key)) ??
      source.projected?.sources?.flatMap(Object.keys).find((key) => !PROJECTION_TYPES.includes(key));
    if (type)
      throw new Refusal(
        `The volume "${name}" may not use ${type} in a shared cluster. Use a PersistentVolumeClaim or an emptyDir.`,
      );
  }
  // Pod Security forbids it only from 1.34.
  const handlers = containersOf(spec).flatMap(({ livenessProbe, readinessProbe, startupProbe, lifecycle }) => [
    livenessProbe,
    readinessProbe,
    startupProbe,
    lifecycle?.postStart,
    lifecycle?.preStop,
  ]);
  if (handlers.some((handler) => handler?.httpGet?.host || handler?.tcpSocket?.host)) {
    throw new Refusal(
      'A probe or a lifecycle hook may not name a host: the node would make the call. Leave "host" out.',
    );
  }
  if (spec.resourceClaims?.length) {
    throw new Refusal(
      'spec.resourceClaims is not supported. Ask for devices as extended resources, such as nvidia.com/gpu.',
    );
  }
}
