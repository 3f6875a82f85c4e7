import type { Amounts } from '#libs/contract/budgets';
import type { Claim, ConfigMap, EndpointSlice, Ingress, KubeObject, Namespace, Volume } from '#libs/kube/objects';
import type { LimitRange, NetworkPolicy, Node, Pod, Secret, Service } from '#libs/kube/objects';
import type { ReflectorOptions } from '#libs/kube/reflector';
import * as kube from '#libs/kube/resources';
import { withoutContent } from '#libs/translate/config';
import { claimCost, configCost, namespaceCost, podCost, serviceCost } from '#libs/translate/costs';
import { MANAGED_BY_LABEL } from '#libs/translate/endpoint-slice';
import { nodeFacts } from '#libs/translate/node';
import { copyFacts } from '#libs/translate/pod/updates';

/** What to list and watch. Everyone who names the same Watch shares one reflector. */
export interface Watch<T extends KubeObject> extends ReflectorOptions<T> {
  resource: kube.Resource<T>;
  /** For objects of the super cluster that we did not make, and that so lack our labels: whose each one is. */
  clusterOf?: (object: T) => string | undefined;
  /** The kind may be missing or closed to us, and everything else goes on without it. */
  isOptional?: boolean;
  /** What a copy takes of the tenant's budget, if more than one object. */
  cost?: (copy: T) => Amounts;
}

// The watches that several kinds use. Unless the name says otherwise, each serves for both clusters.
export const NAMESPACES: Watch<Namespace> = { resource: kube.NAMESPACES, cost: namespaceCost };
export const SERVICES: Watch<Service> = { resource: kube.SERVICES, cost: serviceCost };
export const CLAIMS: Watch<Claim> = { resource: kube.CLAIMS, cost: claimCost };
export const INGRESSES: Watch<Ingress> = { resource: kube.INGRESSES };
export const CONFIG_MAPS: Watch<ConfigMap> = { resource: kube.CONFIG_MAPS, keep: withoutContent, cost: configCost };
export const SECRETS: Watch<Secret> = { resource: kube.SECRETS, keep: withoutContent, cost: configCost };
export const TENANT_PODS: Watch<Pod> = { resource: kube.PODS };
export const POD_COPIES: Watch<Pod> = { resource: kube.PODS, keep: copyFacts, cost: podCost };
export const VIRTUAL_NODES: Watch<Node> = { resource: kube.NODES };
export const REAL_NODES: Watch<Node> = { resource: kube.NODES, keep: nodeFacts };
export const TENANT_VOLUMES: Watch<Volume> = { resource: kube.VOLUMES };
export const REAL_VOLUMES: Watch<Volume> = { resource: kube.VOLUMES };
export const REAL_LIMIT_RANGES: Watch<LimitRange> = { resource: kube.LIMIT_RANGES };
export const NETWORK_POLICIES: Watch<NetworkPolicy> = { resource: kube.NETWORK_POLICIES };

// The super cluster makes its own slices for selectors. Hand-written Endpoints arrive here as mirrored slices.
export const HAND_WRITTEN_SLICES: Watch<EndpointSlice> = {
  resource: kube.ENDPOINT_SLICES,
  labelSelector: `${MANAGED_BY_LABEL}!=endpointslice-controller.k8s.io`,
};
