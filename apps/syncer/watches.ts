import type { KubeObject, Namespace, Node, Pod, Secret, Service, Claim, Ingress, ConfigMap } from '#libs/kube/objects';
import type { ReflectorOptions } from '#libs/kube/reflector';
import * as kube from '#libs/kube/resources';
import { withoutContent } from '#libs/translate/config';
import { nodeFacts } from '#libs/translate/node';
import { copyFacts } from '#libs/translate/pod/updates';

/** What to list and watch. Everyone who names the same Watch shares one reflector. */
export interface Watch<T extends KubeObject> extends ReflectorOptions<T> {
  resource: kube.Resource<T>;
  /** For objects of the super cluster that we did not make, and that so lack our labels: whose each one is. */
  clusterOf?: (object: T) => string | undefined;
}

// The watches that several kinds use. Unless the name says otherwise, each serves for both clusters.
export const NAMESPACES: Watch<Namespace> = { resource: kube.NAMESPACES };
export const SERVICES: Watch<Service> = { resource: kube.SERVICES };
export const CLAIMS: Watch<Claim> = { resource: kube.CLAIMS };
export const INGRESSES: Watch<Ingress> = { resource: kube.INGRESSES };
export const CONFIG_MAPS: Watch<ConfigMap> = { resource: kube.CONFIG_MAPS, keep: withoutContent };
export const SECRETS: Watch<Secret> = { resource: kube.SECRETS, keep: withoutContent };
export const TENANT_PODS: Watch<Pod> = { resource: kube.PODS };
export const POD_COPIES: Watch<Pod> = { resource: kube.PODS, keep: copyFacts };
export const VIRTUAL_NODES: Watch<Node> = { resource: kube.NODES };
export const REAL_NODES: Watch<Node> = { resource: kube.NODES, keep: nodeFacts };
