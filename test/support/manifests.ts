import { TOOLBOX } from './toolbox.ts';

const GROUPS = {
  'apps/v1': ['DaemonSet', 'Deployment', 'StatefulSet'],
  'admissionregistration.k8s.io/v1': [
    'MutatingWebhookConfiguration',
    'ValidatingWebhookConfiguration',
    'ValidatingAdmissionPolicy',
    'ValidatingAdmissionPolicyBinding',
  ],
  'apiextensions.k8s.io/v1': ['CustomResourceDefinition'],
  'autoscaling/v2': ['HorizontalPodAutoscaler'],
  'batch/v1': ['CronJob', 'Job'],
  'discovery.k8s.io/v1': ['EndpointSlice'],
  'networking.k8s.io/v1': ['Ingress', 'IngressClass', 'NetworkPolicy'],
  'node.k8s.io/v1': ['RuntimeClass'],
  'scheduling.k8s.io/v1': ['PriorityClass'],
  'vcm.io/v1alpha1': ['VirtualCluster', 'ClusterVersion'],
};

/** `name` is `NAME` or `NAMESPACE/NAME`. */
export function object(kind, name, { metadata = {}, ...fields } = {}) {
  const apiVersion = Object.keys(GROUPS).find((group) => GROUPS[group].includes(kind)) ?? 'v1';
  const [last, namespace] = name.split('/').reverse();
  return { apiVersion, kind, metadata: { name: last, namespace, ...metadata }, ...fields };
}

const SERVE_NAME = 'mkdir -p /tmp/www; hostname >/tmp/www/index.html; echo serving; exec httpd -f -p 8080 -h /tmp/www';

/** By default it serves its host name on port 8080. */
export const container = (fields = {}) => ({
  name: 'main',
  image: TOOLBOX,
  command: ['sh', '-c', SERVE_NAME],
  ...fields,
});

const podSpec = (spec) => ({ terminationGracePeriodSeconds: 1, containers: [container()], ...spec });
const appOf = (name) => ({ app: name.split('/').at(-1) });

export const pod = (name, spec = {}, metadata = {}) =>
  object('Pod', name, { metadata: { labels: appOf(name), ...metadata }, spec: podSpec(spec) });

export function workload(kind, name, spec = {}, fields = {}) {
  const template = { metadata: { labels: appOf(name) }, spec: podSpec(spec) };
  return object(kind, name, { spec: { selector: { matchLabels: appOf(name) }, template, ...fields } });
}

export const deployment = (name, replicas = 1, spec = {}) => workload('Deployment', name, spec, { replicas });

export const service = (name, spec = {}) =>
  object('Service', name, { spec: { selector: appOf(name), ports: [{ port: 80, targetPort: 8080 }], ...spec } });

export const claim = (name, storage = '1Gi', spec = {}) =>
  object('PersistentVolumeClaim', name, {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } }, ...spec },
  });

/** A pod with the claim at /data. */
export const podWithClaim = (name, claimName) =>
  pod(name, {
    containers: [container({ volumeMounts: [{ name: 'data', mountPath: '/data' }] })],
    volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }],
  });

export function ingress(name, host, spec = {}) {
  const backend = { service: { name: 'web', port: { number: 80 } } };
  const rules = [{ host, http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }];
  return object('Ingress', name, { spec: { rules, ...spec } });
}
