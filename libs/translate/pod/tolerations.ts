import { matchesAny, type Policy } from '#libs/domain/policy';
import type { Taint, Toleration } from '#libs/kube/objects';
import type { PodStep } from './step.ts';

export function tolerates({ key, operator, value = '', effect }: Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === 'Exists' || value === (taint.value ?? '');
}

/** What a toleration of every taint comes to: the pod stays on a node that is in trouble. */
const NODE_TROUBLES = ['not-ready', 'unreachable', 'disk-pressure', 'memory-pressure', 'pid-pressure'].map(
  (name) => `node.kubernetes.io/${name}`,
);

/** Taints that clouds and drivers set to say what a node is, and not whose. */
export const WELL_KNOWN_TAINTS = [
  ...NODE_TROUBLES,
  'node.kubernetes.io/network-unavailable',
  'kubernetes.io/arch',
  'nvidia.com/gpu',
  'amd.com/gpu',
  'cloud.google.com/gke-spot',
  'cloud.google.com/gke-preemptible',
  'kubernetes.azure.com/scalesetpriority',
];

export const mayTolerate = (key: string, { allowedTaints, reservedTaints }: Policy): boolean =>
  matchesAny(allowedTaints, key) || (WELL_KNOWN_TAINTS.includes(key) && !matchesAny(reservedTaints, key));

/** Charts tolerate the control plane's taints as a habit. Their pods run, but on other nodes. */
export const withAllowedTolerations: PodStep = ({ spec }, _source, { policy }) => {
  spec.tolerations &&= spec.tolerations
    .flatMap((each) => (each.key ? [each] : NODE_TROUBLES.map((key) => ({ ...each, key }))))
    .filter(({ key = '' }) => mayTolerate(key, policy));
};
