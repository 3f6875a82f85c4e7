import type { KubeClient } from '#libs/kube/client';
import type { NetworkPolicy, Pod } from '#libs/kube/objects';
import { NETWORK_POLICIES, PODS } from '#libs/kube/resources';
import { until } from '#libs/runtime/until';
import { cidrOf } from '#libs/translate/addresses';
import { asPeers, everywhereExcept } from '#libs/translate/network/fence';
import { KUBELET_PORT } from '#libs/translate/node';
import { hasEnded } from '#libs/translate/pod/lifecycle';

/** Where the checks put their objects. */
export interface Bench {
  client: KubeClient;
  namespace: string;
  image: string;
}

export function probePod({ namespace, image }: Bench, name: string, script: string): Pod {
  const env = [{ name: 'NODE_IP', valueFrom: { fieldRef: { fieldPath: 'status.hostIP' } } }];
  const containers = [{ name, image, command: ['sh', '-c', script], env }];
  return {
    metadata: { name, namespace, labels: { probe: name } },
    spec: { containers, restartPolicy: 'Never', terminationGracePeriodSeconds: 1, automountServiceAccountToken: false },
  };
}

async function run(bench: Bench, name: string, script: string, isDone: (pod: Pod) => boolean): Promise<Pod> {
  const { metadata } = await bench.client.create(PODS, probePod(bench, name, script));
  const look = async (): Promise<Pod | undefined> => {
    const pod = await bench.client.get(PODS, metadata);
    if (!pod || isDone(pod)) return pod;
    const { containerStatuses, conditions } = pod.status ?? {};
    const waiting = containerStatuses?.[0]?.state?.waiting;
    throw new Error(waiting?.message ?? waiting?.reason ?? conditions?.find(({ message }) => message)?.message);
  };
  return until(`a pod of the image ${bench.image} (--image names another)`, look, { intervalMs: 300 });
}

function confine(
  { client, namespace }: Bench,
  probe: string,
  rules: Omit<NetworkPolicy['spec'], 'podSelector'>,
): Promise<unknown> {
  const spec = { podSelector: { matchLabels: { probe } }, ...rules };
  return client.create(NETWORK_POLICIES, { metadata: { name: probe, namespace }, spec });
}

async function connects(bench: Bench, name: string, address: string): Promise<boolean> {
  const call = `for try in 1 2 3; do nc -w 2 ${address} </dev/null && exit; sleep 1; done; exit 1`;
  return (await run(bench, name, call, hasEnded)).status?.phase === 'Succeeded';
}

/** As in the fence: anywhere, except to one address. */
const allBut = (address = ''): Omit<NetworkPolicy['spec'], 'podSelector'> => ({
  policyTypes: ['Egress'],
  egress: [{ to: asPeers(everywhereExcept([cidrOf(address)])) }],
});

/** Three pods call a fourth: one that may, one that may not send to it, and one that it may not hear. */
export async function checkNetworkPolicy(bench: Bench): Promise<string | undefined> {
  const others = { matchExpressions: [{ key: 'probe', operator: 'NotIn', values: ['unwelcome'] }] };
  await confine(bench, 'server', { ingress: [{ from: [{ podSelector: others }] }] });
  const { status } = await run(
    bench,
    'server',
    'exec httpd -f -p 8080 -h /tmp',
    (pod) => pod.status?.phase === 'Running',
  );
  await confine(bench, 'confined', allBut(status?.podIP));
  const [free, confined, unwelcome] = await Promise.all(
    ['free', 'confined', 'unwelcome'].map((name) => connects(bench, name, `${status?.podIP} 8080`)),
  );
  if (!free) throw new Error('Even a pod that is allowed to could not reach another');
  const open = [...(confined ? ['egress'] : []), ...(unwelcome ? ['ingress'] : [])];
  if (open.length === 0) return undefined;
  return `Packets passed rules for ${open.join(' and ')}, so tenants' pods can reach each other. Use a network plugin that enforces NetworkPolicy.`;
}

/** Some network plugins let a pod reach its own node, whatever its policies say. */
export async function checkOwnNode(bench: Bench): Promise<string | undefined> {
  await confine(bench, 'inward', { policyTypes: ['Egress'] });
  const isOpen = await connects(bench, 'inward', `"$NODE_IP" ${KUBELET_PORT}`);
  return isOpen
    ? "A pod reached its node's kubelet. Close nodes to pods in your network plugin or their firewall."
    : undefined;
}
