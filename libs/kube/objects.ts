import type * as k8s from '@kubernetes/client-node';

/** A type of the Kubernetes client as it is on the wire: times are text, and no field is renamed. */
export type Wire<T> = T extends Date
  ? string
  : T extends (infer Item)[]
    ? Wire<Item>[]
    : T extends object
      ? { [Key in keyof T as Key extends `_${infer Name}` ? Name : Key]: Wire<T[Key]> }
      : T;

export type Labels = Record<string, string>;
export type Metadata = Wire<k8s.V1ObjectMeta> & { name: string };

export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: Metadata;
}

type Named<T> = Omit<Wire<T>, 'metadata'> & KubeObject;
type WithSpec<T extends { spec?: object }> = Omit<Named<T>, 'spec'> &
  KubeObject & { spec: Wire<NonNullable<T['spec']>> };

export type ApiService = WithSpec<k8s.V1APIService>;
export type Binding = Named<k8s.V1Binding>;
export type Claim = WithSpec<k8s.V1PersistentVolumeClaim>;
export type ClusterRole = Named<k8s.V1ClusterRole>;
export type ClusterRoleBinding = Named<k8s.V1ClusterRoleBinding>;
export type ConfigMap = Named<k8s.V1ConfigMap>;
export type Definition = WithSpec<k8s.V1CustomResourceDefinition>;
export type DisruptionBudget = WithSpec<k8s.V1PodDisruptionBudget>;
export type Endpoints = Named<k8s.V1Endpoints>;
export type EndpointSlice = Named<k8s.V1EndpointSlice>;
export type Event = Named<k8s.CoreV1Event>;
export type Ingress = WithSpec<k8s.V1Ingress>;
export type IngressClass = Named<k8s.V1IngressClass>;
export type Lease = WithSpec<k8s.V1Lease>;
export type MutatingWebhooks = Named<k8s.V1MutatingWebhookConfiguration>;
export type LimitRange = WithSpec<k8s.V1LimitRange>;
export type Namespace = Named<k8s.V1Namespace>;
export type NetworkPolicy = WithSpec<k8s.V1NetworkPolicy>;
export type Node = Named<k8s.V1Node>;
export type Pod = WithSpec<k8s.V1Pod>;
export type PriorityClass = Named<k8s.V1PriorityClass>;
export type RuntimeClass = Named<k8s.V1RuntimeClass>;
export type Secret = Named<k8s.V1Secret>;
export type Service = WithSpec<k8s.V1Service>;
export type ServiceAccount = Named<k8s.V1ServiceAccount>;
export type ServiceCidr = WithSpec<k8s.V1ServiceCIDR>;
export type StatefulSet = WithSpec<k8s.V1StatefulSet>;
export type StorageClass = Named<k8s.V1StorageClass>;
export type ValidatingWebhooks = Named<k8s.V1ValidatingWebhookConfiguration>;
export type Volume = WithSpec<k8s.V1PersistentVolume>;

export type PodSpec = Pod['spec'];
export type PodStatus = NonNullable<Pod['status']>;
export type PodCondition = Wire<k8s.V1PodCondition>;
export type PodVolume = Wire<k8s.V1Volume>;
export type Container = Wire<k8s.V1Container>;
export type ContainerStatus = Wire<k8s.V1ContainerStatus>;
export type NodeSelectorTerm = Wire<k8s.V1NodeSelectorTerm>;
export type Taint = Wire<k8s.V1Taint>;
export type Toleration = Wire<k8s.V1Toleration>;
export type LabelSelector = Wire<k8s.V1LabelSelector>;

/** What names an object within its kind. */
export interface ObjectRef {
  namespace?: string;
  name: string;
}

export const keyOf = ({ namespace, name }: ObjectRef): string => (namespace ? `${namespace}/${name}` : name);

export function refOf(key: string): ObjectRef {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

/** A moment as Kubernetes writes it, in whole seconds. */
export const timestamp = (at = new Date()): string => at.toTemporalInstant().toString({ smallestUnit: 'second' });
