import type { Scope } from '#libs/domain/policy';
import type { Container, NetworkPolicy, Node, Pod, PodSpec, RuntimeClass } from '#libs/kube/objects';

/** What the translation of a pod needs to know besides the pod. */
export interface PodScope extends Scope {
  dnsIp: string;
  /** An image with `sh`, for the init container that writes /etc/hosts. */
  helperImage: string;
  offeredPriorityClasses: string[];
  offeredRuntimeClasses: RuntimeClass[];
  /** The handler of one of the tenant's RuntimeClasses. */
  runtimeHandler: (name: string) => string | undefined;
  /** The vNodes that the tenant has labelled, tainted or cordoned. */
  editedNodes: Node[];
  /** The tenant's, in the pod's namespace. */
  networkPolicies: NetworkPolicy[];
  /** Whether nodes may have images of this repository that only another tenant may pull. */
  mustAskRegistry: (repository: string) => boolean;
  /** Whether another pod's copy in this namespace has the name. */
  isNameTaken: (name: string) => boolean;
}

/** One part of a pod's translation. It edits `copy`, which starts as a clone of the tenant's `source`. */
export type PodStep = (copy: Pod, source: Pod, scope: PodScope) => void;

export function containersOf(spec: PodSpec): Container[] {
  return [...(spec.initContainers ?? []), ...spec.containers, ...(spec.ephemeralContainers ?? [])];
}
