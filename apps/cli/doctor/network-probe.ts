import type { KubeClient } from '#libs/kube/client';
import type { NetworkPolicy, Pod } from '#libs/kube/objects';
import { NETWORK_POLICIES, PODS } from '#libs/kube/resources';
import { until } from '#libs/runtime/until';
import { hasEnded } from '#libs/translate/pod/lifecycle';

/** Where the checks put their objects. */
export interface Bench {
  client: KubeClient;
  namespace: string;
  image: string;
}

export function probePod({ namespace, image }: Bench, name: string, script: string): Pod {
  const containers = [{ name, image, command: ['sh', '-c', script] }];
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

function policies({ namespace }: Bench): NetworkPolicy[] {
  const only = (probe: string): object => ({ matchLabels: { probe } });
  const others = { matchExpressions: [{ key: 'probe', operator: 'NotIn', values: ['unwelcome'] }] };
  return [
    { metadata: { name: 'out', namespace }, spec: { podSelector: only('confined'), policyTypes: ['Egress'] } },
    {
      metadata: { name: 'in', namespace },
      spec: { podSelector: only('server'), ingress: [{ from: [{ podSelector: others }] }] },
    },
  ];
}

/** Three pods call a fourth: one that may, one that may not send, and one that it may not hear. */
export async function checkNetworkPolicy(bench: Bench): Promise<string | undefined> {
  for (const policy of policies(bench)) await bench.client.create(NETWORK_POLICIES, policy);
  const server = await run(
    bench,
    'server',
    'exec httpd -f -p 8080 -h /tmp',
    ({ status }) => status?.phase === 'Running',
  );
  const call = `for try in 1 2 3; do nc -w 2 ${server.status?.podIP} 8080 </dev/null && exit; sleep 1; done; exit 1`;
  const [free, confined, unwelcome] = await Promise.all(
    ['free', 'confined', 'unwelcome'].map(
      async (name) => (await run(bench, name, call, hasEnded)).status?.phase === 'Succeeded',
    ),
  );
  if (!free) throw new Error('Even a pod that is allowed to could not reach another');
  const open = [...(confined ? ['egress'] : []), ...(unwelcome ? ['ingress'] : [])];
  if (open.length === 0) return undefined;
  return `Packets passed rules for ${open.join(' and ')}, so tenants' pods can reach each other. Use a network plugin that enforces NetworkPolicy.`;
}
