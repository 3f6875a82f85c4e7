import { systemNamespace } from '#libs/domain/names';
import { ownerLabels, type Owner } from '#libs/domain/ownership';
import type { NetworkPolicy, Service } from '#libs/kube/objects';
import { addressPeer, podsIn } from '#libs/translate/network/isolation';
import { POD_PORTS, SYSTEM_PORTS } from '#libs/translate/service';
import { ETCD_PORTS } from '../programs/etcd.ts';
import type { KubernetesSettings } from './settings.ts';

/** Gives a member of etcd an address that outlives its pod. */
export function memberService(clusterId: string, member: string): Service {
  return {
    metadata: { name: member, namespace: systemNamespace(clusterId) },
    spec: {
      selector: { 'statefulset.kubernetes.io/pod-name': member },
      ports: (['client', 'peer'] as const).map((name) => ({ name, port: ETCD_PORTS[name], protocol: 'TCP' })),
      publishNotReadyAddresses: true,
    },
  };
}

const tcp = (...ports: number[]): { protocol: string; port: number }[] =>
  ports.map((port) => ({ protocol: 'TCP', port }));

/** A control plane hears its tenant's pods and vcm, and calls only the agent and DNS servers. */
export function networkPolicyOf(owner: Owner, memberIps: string[], settings: KubernetesSettings): NetworkPolicy {
  const { home, agent, dnsUpstreams = [] } = settings;
  const vcm = 'address' in home ? addressPeer(home.address) : podsIn(home.namespace, home.labels);
  const itself = { podSelector: {} };
  const dnsPorts = (port: number): { protocol: string; port: number }[] =>
    SYSTEM_PORTS.dns.map(({ protocol }) => ({ protocol, port }));
  const upstreamPorts = new Set([
    53,
    ...dnsUpstreams.map((server) => Number(URL.parse(`dns://${server}`)?.port || 53)),
  ]);
  return {
    metadata: { name: 'control-plane', namespace: systemNamespace(owner.clusterId) },
    spec: {
      podSelector: {},
      policyTypes: ['Ingress', 'Egress'],
      ingress: [
        {
          from: [{ namespaceSelector: { matchLabels: ownerLabels(owner) } }],
          ports: [...tcp(POD_PORTS.api), ...dnsPorts(POD_PORTS.dns)],
        },
        { from: [itself, vcm], ports: tcp(POD_PORTS.api, ETCD_PORTS.client, ETCD_PORTS.peer) },
      ],
      egress: [
        { to: [itself, ...memberIps.map(addressPeer)], ports: tcp(ETCD_PORTS.client, ETCD_PORTS.peer) },
        { to: [vcm, addressPeer(agent.address)], ports: tcp(agent.port) },
        { ports: [...upstreamPorts].flatMap(dnsPorts) },
      ],
    },
  };
}
