import type { Taint, Toleration } from '#libs/kube/objects';
import { matchesAny, type Policy } from '../policy.ts';
import type { PodStep } from './step.ts';

export function tolerates({ key, operator, value = '', effect }: Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === 'Exists' || value === (taint.value ?? '');
}

const KUBERNETES_RESERVES = ['node-role.kubernetes.io/*', 'node.kubernetes.io/unschedulable', 'CriticalAddonsOnly'];
// Only a template's placement sends pods to a serverless provider, or to a pool with a taint of our domain.
const TEMPLATES_RESERVE = ['virtual-kubelet.io/*', 'vcm.io/*'];

/** What a toleration of every taint comes to: the pod stays on a node that is in trouble. */
const NODE_TROUBLES = ['not-ready', 'unreachable', 'disk-pressure', 'memory-pressure', 'pid-pressure'].map(
  (name) => `node.kubernetes.io/${name}`,
);

export const reservedTaints = (policy: Policy): string[] => [
  ...KUBERNETES_RESERVES,
  ...TEMPLATES_RESERVE,
  ...policy.reservedTaints,
];

export const isReserved = (key: string, policy: Policy): boolean =>
  matchesAny(reservedTaints(policy), key) && !matchesAny(policy.allowedTaints, key);

/** Charts tolerate the control plane's taints as a habit. Their pods run, but on other nodes. */
export const withAllowedTolerations: PodStep = ({ spec }, _source, { policy }) => {
  spec.tolerations &&= spec.tolerations
    .flatMap((each) => (each.key ? [each] : NODE_TROUBLES.map((key) => ({ ...each, key }))))
    .filter(({ key = '' }) => !isReserved(key, policy));
};
