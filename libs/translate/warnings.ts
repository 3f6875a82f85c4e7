import type { Policy } from '#libs/domain/policy';
import type { KubeObject, Namespace, Pod } from '#libs/kube/objects';
import { mayGoDown } from './annotations.ts';
import { mayTolerate } from './pod/tolerations.ts';

/** Annotations whose author expects the super cluster to act. Others are left behind without a warning. */
export const STEERING =
  'cni|cilium|calico|ovn|istio|linkerd|metallb|amazonaws|azure|google|gke[.]io|ingress[.]kubernetes[.]io|service[.]beta|gress-bandwidth|external-dns';

export function annotationWarnings({ metadata }: KubeObject, policy: Policy): string[] {
  const steers = new RegExp(STEERING);
  return Object.keys(metadata.annotations ?? {})
    .filter((key) => steers.test(key) && !mayGoDown(key, policy))
    .map((key) => `The annotation ${key} is not passed on to the shared cluster.`);
}

export function podWarnings({ spec }: Pod, policy: Policy, offeredPriorityClasses: string[]): string[] {
  const warnings = (spec.tolerations ?? []).flatMap(({ key }) => {
    if (!key) return "A toleration without a key does not cover the shared cluster's taints. Name each taint.";
    return mayTolerate(key, policy)
      ? []
      : `The toleration of ${key} has no effect on the shared cluster's taints: it is not among the operator's allowedTaints.`;
  });
  const { priorityClassName: priority, nodeName } = spec;
  if (priority && !offeredPriorityClasses.includes(priority)) {
    warnings.push(`The PriorityClass "${priority}" is not offered by the shared cluster, and gives no priority there.`);
  }
  if (nodeName) warnings.push('With spec.nodeName the pod still needs room on the node, and to tolerate its taints.');
  return warnings;
}

export function namespaceWarnings({ metadata }: Namespace): string[] {
  if (metadata.labels?.['pod-security.kubernetes.io/enforce'] !== 'privileged') return [];
  return ['The shared cluster runs no privileged or host-level pods, whatever the labels of their namespace.'];
}
