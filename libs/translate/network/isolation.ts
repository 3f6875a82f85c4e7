import { cidrOf, EVERYWHERE, withoutCidrs, type Block } from '#libs/domain/addresses';
import { superNamespace } from '#libs/domain/names';
import { CLUSTER_LABEL, OUR_DOMAIN, ownerLabels } from '#libs/domain/ownership';
import type { Scope } from '#libs/domain/policy';
import type { Labels, NetworkPolicy } from '#libs/kube/objects';
import { NAMESPACE_ANNOTATION } from '../metadata.ts';

export type EgressRule = NonNullable<NetworkPolicy['spec']['egress']>[number];
export type Peer = NonNullable<EgressRule['to']>[number];

export const DIRECTIONS = ['Ingress', 'Egress'] as const;
export type Direction = (typeof DIRECTIONS)[number];

/** The cluster's API server or DNS: its Service, and where that leads. */
export interface SystemTarget {
  serviceIp: string;
  ports: { name: string; protocol: string; port: number }[];
  backend: { peer: Peer; port: number };
}

/** A virtual cluster's network isolation: the most that its pods may connect to. */
export interface NetworkIsolation extends Scope {
  outside: Block[];
  api: SystemTarget;
  dns: SystemTarget;
}

/** On the copy of a pod that the tenant's own policies select. Those then hold for it, in place of the default ones. */
export const narrowedLabel = (direction: Direction): string => `${OUR_DOMAIN}/${direction.toLowerCase()}-narrowed`;

export const asPeers = (blocks: Block[]): Peer[] => blocks.map((ipBlock) => ({ ipBlock }));

export const addressPeer = (address: string): Peer => ({ ipBlock: { cidr: cidrOf(address) } });

export const podsIn = (namespace: string, matchLabels: Labels): Peer => ({
  namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
  podSelector: { matchLabels },
});

export const everywhereExcept = (cidrs: string[]): Block[] =>
  withoutCidrs(
    EVERYWHERE.map((cidr) => ({ cidr })),
    cidrs,
  );

export const sourceBlocks = ({ policy }: NetworkIsolation): Block[] => everywhereExcept(policy.podCidrs);

export const NOT_A_TENANTS = { key: CLUSTER_LABEL, operator: 'DoesNotExist' };

const ownPods = (isolation: NetworkIsolation): Peer => ({ namespaceSelector: { matchLabels: ownerLabels(isolation) } });

/** The cluster's own pods, the operator's, such as an ingress controller, and what is no pod at all. */
export const allSources = (isolation: NetworkIsolation): Peer[] => [
  ownPods(isolation),
  { namespaceSelector: { matchExpressions: [NOT_A_TENANTS] } },
  ...asPeers(sourceBlocks(isolation)),
];

export const allDestinations = (isolation: NetworkIsolation): Peer[] => [
  ownPods(isolation),
  ...asPeers(isolation.outside),
];

/** Network plugins differ in whether they judge a packet before or after its Service address is rewritten. */
export function rulesTo({ serviceIp, ports, backend }: SystemTarget): EgressRule[] {
  const rule = (peer: Peer, fixedPort?: number): EgressRule => ({
    to: [peer],
    ports: ports.map(({ protocol, port }) => ({ protocol, port: fixedPort ?? port })),
  });
  return ports.length === 0 ? [] : [rule(addressPeer(serviceIp)), rule(backend.peer, backend.port)];
}

/** The policies of one namespace's copy, in the order to write them. Policies only add, so the first allows nothing. */
export function isolationPolicies(namespace: string, isolation: NetworkIsolation): NetworkPolicy[] {
  const policy = (name: string, spec: NetworkPolicy['spec']): NetworkPolicy => ({
    metadata: {
      name: `vcm-${name}`,
      namespace: superNamespace(isolation.clusterId, namespace),
      labels: ownerLabels(isolation),
      annotations: { [NAMESPACE_ANNOTATION]: namespace },
    },
    spec,
  });
  const unnarrowed = (direction: Direction): NetworkPolicy['spec'] => ({
    podSelector: { matchExpressions: [{ key: narrowedLabel(direction), operator: 'DoesNotExist' }] },
    policyTypes: [direction],
  });
  const egress = [{ to: allDestinations(isolation) }, ...rulesTo(isolation.api), ...rulesTo(isolation.dns)];
  return [
    policy('deny', { podSelector: {}, policyTypes: [...DIRECTIONS] }),
    policy('ingress', { ...unnarrowed('Ingress'), ingress: [{ from: allSources(isolation) }] }),
    policy('egress', { ...unnarrowed('Egress'), egress }),
  ];
}
