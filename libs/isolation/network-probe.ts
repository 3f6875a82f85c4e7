import { randomUUID } from 'node:crypto';
import { cidrOf } from '#libs/domain/addresses';
import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { KubeClient } from '#libs/kube/client';
import { tolerate } from '#libs/kube/kube-error';
import type { NetworkPolicy, Pod } from '#libs/kube/objects';
import { NAMESPACES, NETWORK_POLICIES, PODS, SERVICE_ACCOUNTS } from '#libs/kube/resources';
import { until } from '#libs/runtime/until';
import { POD_SECURITY_LABELS } from '#libs/translate/namespace';
import { asPeers, everywhereExcept } from '#libs/translate/network/isolation';
import { KUBELET_PORT } from '#libs/translate/node';
import { hasEnded } from '#libs/translate/pod/lifecycle';

const PROBE_LABEL = `${OUR_DOMAIN}/probe`;

class MissingImage extends Error {}

/** The namespace in which the checks put their objects. */
export interface ProbeNamespace extends AsyncDisposable, Omit<ProbeOptions, 'owner'> {
  client: KubeClient;
  namespace: string;
  image: string;
}

interface ProbeOptions {
  /** What an earlier probe of the same owner has left is removed. */
  owner: string;
  toleratesAll?: boolean;
  signal?: AbortSignal;
}

/** A namespace that lasts until it is disposed of. */
export async function openProbeNamespace(
  client: KubeClient,
  image: string,
  { owner, ...options }: ProbeOptions,
): Promise<ProbeNamespace> {
  const namespace = `vcm-probe-${randomUUID().slice(0, 8)}`;
  const { signal } = options;
  const leftovers = await client.list(NAMESPACES, { labelSelector: `${PROBE_LABEL}=${owner}`, signal });
  for (const { metadata } of leftovers) await client.delete(NAMESPACES, metadata);
  signal?.throwIfAborted();
  await client.create(NAMESPACES, {
    metadata: { name: namespace, labels: { ...POD_SECURITY_LABELS, [PROBE_LABEL]: owner } },
  });
  await client.create(SERVICE_ACCOUNTS, { metadata: { name: 'default', namespace } }).catch(tolerate(409));
  return {
    client,
    namespace,
    image,
    ...options,
    [Symbol.asyncDispose]: () => client.delete(NAMESPACES, { name: namespace }),
  };
}

export function probePod({ namespace, image, toleratesAll }: ProbeNamespace, name: string, script: string): Pod {
  const env = [{ name: 'NODE_IP', valueFrom: { fieldRef: { fieldPath: 'status.hostIP' } } }];
  const containers = [{ name, image, command: ['sh', '-c', script], env }];
  return {
    metadata: { name, namespace, labels: { probe: name } },
    spec: {
      containers,
      tolerations: toleratesAll ? [{ operator: 'Exists', effect: 'NoSchedule' }] : undefined,
      nodeSelector: { 'kubernetes.io/os': 'linux' },
      restartPolicy: 'Never',
      terminationGracePeriodSeconds: 1,
      automountServiceAccountToken: false,
    },
  };
}

async function run(place: ProbeNamespace, name: string, script: string, isDone: (pod: Pod) => boolean): Promise<Pod> {
  place.signal?.throwIfAborted();
  const { metadata } = await place.client.create(PODS, probePod(place, name, script));
  const look = async (): Promise<Pod | undefined> => {
    const pod = await place.client.get(PODS, metadata);
    if (!pod || isDone(pod)) return pod;
    const { containerStatuses, conditions } = pod.status ?? {};
    const waiting = containerStatuses?.[0]?.state?.waiting;
    const obstacle = new Error(
      waiting?.message ?? waiting?.reason ?? conditions?.find(({ message }) => message)?.message,
    );
    if (waiting?.reason?.includes('Image'))
      throw new MissingImage(`A node cannot get the image ${place.image}`, { cause: obstacle });
    throw obstacle;
  };
  const isFatal = (error: unknown): boolean => error instanceof MissingImage;
  return until(`a pod of the image ${place.image}`, look, { intervalMs: 300, isFatal, signal: place.signal });
}

function confine(
  { client, namespace, signal }: ProbeNamespace,
  probe: string,
  rules: Omit<NetworkPolicy['spec'], 'podSelector'>,
): Promise<unknown> {
  signal?.throwIfAborted();
  const spec = { podSelector: { matchLabels: { probe } }, ...rules };
  return client.create(NETWORK_POLICIES, { metadata: { name: probe, namespace }, spec });
}

async function connects(place: ProbeNamespace, name: string, address: string): Promise<boolean> {
  const call = `for try in 1 2 3; do nc -w 2 ${address} </dev/null && exit; sleep 1; done; exit 1`;
  return (await run(place, name, call, hasEnded)).status?.phase === 'Succeeded';
}

/** As in a tenant's network isolation: anywhere, except to one address. */
const allBut = (address = ''): Omit<NetworkPolicy['spec'], 'podSelector'> => ({
  policyTypes: ['Egress'],
  egress: [{ to: asPeers(everywhereExcept([cidrOf(address)])) }],
});

/** Three pods call a fourth: one that may, one that may not send to it, and one that it may not hear. */
export async function checkNetworkPolicy(place: ProbeNamespace): Promise<string | undefined> {
  const others = { matchExpressions: [{ key: 'probe', operator: 'NotIn', values: ['unwelcome'] }] };
  await confine(place, 'server', { ingress: [{ from: [{ podSelector: others }] }] });
  const { status } = await run(
    place,
    'server',
    'exec httpd -f -p 8080 -h /tmp',
    (pod) => pod.status?.phase === 'Running',
  );
  await confine(place, 'confined', allBut(status?.podIP));
  const [free, confined, unwelcome] = await Promise.all(
    ['free', 'confined', 'unwelcome'].map((name) => connects(place, name, `${status?.podIP} 8080`)),
  );
  if (!free) throw new Error('Even a pod that is allowed to could not reach another');
  const open = [...(confined ? ['egress'] : []), ...(unwelcome ? ['ingress'] : [])];
  if (open.length === 0) return undefined;
  return `Test traffic got through ${open.join(' and ')} rules that deny it, so tenants' pods can reach each other. The super cluster needs a network plugin that enforces NetworkPolicy.`;
}

/** Some network plugins let a pod reach its own node, whatever its policies say. */
export async function checkOwnNode(place: ProbeNamespace): Promise<string | undefined> {
  await confine(place, 'inward', { policyTypes: ['Egress'] });
  const isOpen = await connects(place, 'inward', `"$NODE_IP" ${KUBELET_PORT}`);
  return isOpen
    ? "A pod reached its node's kubelet. Close nodes to pods in your network plugin or their firewall."
    : undefined;
}
