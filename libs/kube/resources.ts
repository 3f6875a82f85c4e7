import type * as objects from './objects.ts';

/** Where the API serves objects of type T. */
export interface Resource<T extends objects.KubeObject = objects.KubeObject> {
  apiVersion: string;
  kind: string;
  plural: string;
  /** Never set: it carries the type. */
  type?: T;
}

export function resource<T extends objects.KubeObject>(apiVersion: string, kind: string, plural: string): Resource<T> {
  return { apiVersion, kind, plural };
}

export function pathOf({ apiVersion, plural }: Resource, ref: Partial<objects.ObjectRef> = {}): string {
  const root = apiVersion.includes('/') ? '/apis' : '/api';
  const namespace = ref.namespace ? `/namespaces/${encodeURIComponent(ref.namespace)}` : '';
  return `${root}/${apiVersion}${namespace}/${plural}${ref.name ? `/${encodeURIComponent(ref.name)}` : ''}`;
}

const ADMISSION = 'admissionregistration.k8s.io/v1';
const NETWORKING = 'networking.k8s.io/v1';
const RBAC = 'rbac.authorization.k8s.io/v1';

export const API_SERVICES = resource<objects.ApiService>('apiregistration.k8s.io/v1', 'APIService', 'apiservices');
export const CLAIMS = resource<objects.Claim>('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims');
export const CLUSTER_ROLES = resource<objects.ClusterRole>(RBAC, 'ClusterRole', 'clusterroles');
export const CLUSTER_ROLE_BINDINGS = resource<objects.ClusterRoleBinding>(
  RBAC,
  'ClusterRoleBinding',
  'clusterrolebindings',
);
export const CONFIG_MAPS = resource<objects.ConfigMap>('v1', 'ConfigMap', 'configmaps');
export const CRON_JOBS = resource('batch/v1', 'CronJob', 'cronjobs');
export const DEFINITIONS = resource<objects.Definition>(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'customresourcedefinitions',
);
export const DEPLOYMENTS = resource('apps/v1', 'Deployment', 'deployments');
export const DISRUPTION_BUDGETS = resource<objects.DisruptionBudget>(
  'policy/v1',
  'PodDisruptionBudget',
  'poddisruptionbudgets',
);
export const ENDPOINTS = resource<objects.Endpoints>('v1', 'Endpoints', 'endpoints');
export const ENDPOINT_SLICES = resource<objects.EndpointSlice>(
  'discovery.k8s.io/v1',
  'EndpointSlice',
  'endpointslices',
);
export const EVENTS = resource<objects.Event>('v1', 'Event', 'events');
export const INGRESSES = resource<objects.Ingress>(NETWORKING, 'Ingress', 'ingresses');
export const INGRESS_CLASSES = resource<objects.IngressClass>(NETWORKING, 'IngressClass', 'ingressclasses');
export const JOBS = resource('batch/v1', 'Job', 'jobs');
export const LEASES = resource<objects.Lease>('coordination.k8s.io/v1', 'Lease', 'leases');
export const MUTATING_WEBHOOKS = resource<objects.MutatingWebhooks>(
  ADMISSION,
  'MutatingWebhookConfiguration',
  'mutatingwebhookconfigurations',
);
export const LIMIT_RANGES = resource<objects.LimitRange>('v1', 'LimitRange', 'limitranges');
export const NAMESPACES = resource<objects.Namespace>('v1', 'Namespace', 'namespaces');
export const NETWORK_POLICIES = resource<objects.NetworkPolicy>(NETWORKING, 'NetworkPolicy', 'networkpolicies');
export const NODES = resource<objects.Node>('v1', 'Node', 'nodes');
export const PODS = resource<objects.Pod>('v1', 'Pod', 'pods');
export const PRIORITY_CLASSES = resource<objects.PriorityClass>(
  'scheduling.k8s.io/v1',
  'PriorityClass',
  'priorityclasses',
);
export const RUNTIME_CLASSES = resource<objects.RuntimeClass>('node.k8s.io/v1', 'RuntimeClass', 'runtimeclasses');
export const SECRETS = resource<objects.Secret>('v1', 'Secret', 'secrets');
export const SERVICES = resource<objects.Service>('v1', 'Service', 'services');
export const SERVICE_ACCOUNTS = resource<objects.ServiceAccount>('v1', 'ServiceAccount', 'serviceaccounts');
export const SERVICE_CIDRS = resource<objects.ServiceCidr>(NETWORKING, 'ServiceCIDR', 'servicecidrs');
export const STATEFUL_SETS = resource<objects.StatefulSet>('apps/v1', 'StatefulSet', 'statefulsets');
export const STORAGE_CLASSES = resource<objects.StorageClass>('storage.k8s.io/v1', 'StorageClass', 'storageclasses');
export const VALIDATING_WEBHOOKS = resource<objects.ValidatingWebhooks>(
  ADMISSION,
  'ValidatingWebhookConfiguration',
  'validatingwebhookconfigurations',
);
export const VOLUMES = resource<objects.Volume>('v1', 'PersistentVolume', 'persistentvolumes');
