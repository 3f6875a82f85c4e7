import type { Container, Pod } from '#libs/kube/objects';
import { pickKeys } from '../metadata.ts';
import { CLUSTER_DOMAIN } from './dns.ts';
import { containersOf, type PodStep } from './step.ts';

/** Names both the init container and its volume. */
export const HOSTS_CONTAINER = 'vcm-hosts';
const LONGEST_HOSTNAME = 63;

// Shell built-ins only, so that nearly any image will do. Its arguments: the kernel's host name, the full and the short.
const REWRITE_HOSTS = `while IFS= read -r line; do
  case $line in *"\t$1") line="\${line%%\t*}\t$2\t$3" ;; esac
  printf '%s\\n' "$line"
done </etc/hosts >/${HOSTS_CONTAINER}/hosts`;

function hostsWriter({ spec }: Pod, image: string, names: string[]): Container {
  // The first container's own figures leave the pod's QoS class and its total requests as they were.
  const { requests, limits } = spec.containers[0]?.resources ?? {};
  const isCompute = (resource: string): boolean => resource === 'cpu' || resource === 'memory';
  return {
    name: HOSTS_CONTAINER,
    image,
    imagePullPolicy: 'IfNotPresent',
    command: ['sh', '-c', REWRITE_HOSTS, HOSTS_CONTAINER, ...names],
    volumeMounts: [{ name: HOSTS_CONTAINER, mountPath: `/${HOSTS_CONTAINER}` }],
    resources: { requests: pickKeys(requests, isCompute), limits: pickKeys(limits, isCompute) },
    securityContext: { runAsUser: 65_534, allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
  };
}

/** A pod with a subdomain finds its own full name in /etc/hosts, where the kubelet would put the super namespace. */
export const withTenantHostname: PodStep = (copy, { metadata, spec: { subdomain, setHostnameAsFQDN } }, scope) => {
  const { spec } = copy;
  if (!subdomain) return;
  const short = spec.hostname ?? metadata.name.slice(0, LONGEST_HOSTNAME).replace(/[.-]+$/, '');
  const full = `${short}.${subdomain}.${metadata.namespace}.svc.${CLUSTER_DOMAIN}`;
  // `hostname` takes no dots, but a pod without one is given its own name, which does.
  const namedInFull = setHostnameAsFQDN && full.length <= LONGEST_HOSTNAME && !scope.isNameTaken(full);
  if (namedInFull) [copy.metadata.name, spec.hostname] = [full, undefined];
  spec.subdomain = spec.setHostnameAsFQDN = undefined;

  // Ephemeral containers may not mount part of a volume.
  for (const container of containersOf({ ...spec, ephemeralContainers: [] })) {
    const mounts = container.volumeMounts ?? [];
    if (mounts.some(({ mountPath }) => mountPath === '/etc/hosts')) continue;
    container.volumeMounts = [...mounts, { name: HOSTS_CONTAINER, mountPath: '/etc/hosts', subPath: 'hosts' }];
  }
  const writer = hostsWriter(copy, scope.helperImage, [namedInFull ? full : short, full, short]);
  spec.initContainers = [writer, ...(spec.initContainers ?? [])];
  spec.volumes = [...(spec.volumes ?? []), { name: HOSTS_CONTAINER, emptyDir: {} }];
};

/** Where nodes cannot pull the helper image, this patch lets the pod's own image write the file. */
export function helperImageFallback(copy: Pod): object | undefined {
  const waiting = copy.status?.initContainerStatuses?.find(({ name }) => name === HOSTS_CONTAINER)?.state?.waiting;
  const image = copy.spec.containers[0]?.image;
  const helper = copy.spec.initContainers?.find(({ name }) => name === HOSTS_CONTAINER);
  if (!waiting?.reason?.includes('Image') || helper?.image === image) return undefined;
  return { spec: { initContainers: [{ name: HOSTS_CONTAINER, image }] } };
}
