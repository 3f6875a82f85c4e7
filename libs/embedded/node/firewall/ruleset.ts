import { cidrOf } from '#libs/domain/addresses';
import type { Labels, NetworkPolicy, Pod } from '#libs/kube/objects';
import { DIRECTIONS, type Direction, type EgressRule, type Peer } from '#libs/translate/network/isolation';
import { containersOf } from '#libs/translate/pod/step';
import { selects } from '#libs/translate/selectors';
import { dotted, rangesOf, setOf, type Range } from './ranges.ts';

/** A pod of this node. */
export interface LocalPod {
  address: string;
  pod: Pod;
  namespaceLabels: Labels | undefined;
  /** Those of its namespace. */
  policies: NetworkPolicy[];
}

const PROTOCOLS = ['TCP', 'UDP', 'SCTP'];

function addressesOf(
  { ipBlock, namespaceSelector, podSelector = {} }: Peer,
  home: string | undefined,
  pods: LocalPod[],
): Range[] {
  if (ipBlock) return rangesOf(ipBlock);
  return pods
    .filter(({ pod, namespaceLabels }) =>
      namespaceSelector ? selects(namespaceSelector, namespaceLabels) : pod.metadata.namespace === home,
    )
    .filter(({ pod }) => selects(podSelector, pod.metadata.labels))
    .flatMap(({ address }) => rangesOf({ cidr: cidrOf(address) }));
}

/** Alternatives. A port's name means whatever number the receiving pod gives it. */
function portMatches(ports: EgressRule['ports'], pods: LocalPod[]): string[] {
  if (!ports?.length) return [''];
  return PROTOCOLS.flatMap((protocol) => {
    const wanted = ports.filter((each) => (each.protocol ?? 'TCP') === protocol);
    const numbers = wanted.flatMap(({ port, endPort }): Range[] =>
      typeof port === 'string' ? [] : [[port ?? 0, endPort ?? port ?? 65_535]],
    );
    const names = new Set(wanted.flatMap(({ port }) => (typeof port === 'string' ? port : [])));
    const named = (names.size > 0 ? pods : []).flatMap(({ address, pod }) =>
      containersOf(pod.spec)
        .flatMap((container) => container.ports ?? [])
        .filter((each) => names.has(each.name ?? '') && (each.protocol ?? 'TCP') === protocol)
        .map(({ containerPort }) => `${address} . ${containerPort}`),
    );
    const port = `${protocol.toLowerCase()} dport`;
    return [
      ...(numbers.length > 0 ? [`${port} ${setOf(numbers)}`] : []),
      ...(named.length > 0 ? [`ip daddr . ${port} { ${[...new Set(named)].join(', ')} }`] : []),
    ];
  });
}

function rulesOf({ metadata, spec }: NetworkPolicy, direction: Direction, pods: LocalPod[]): string[] {
  const rules = direction === 'Egress' ? spec.egress : spec.ingress?.map(({ from, ports }) => ({ to: from, ports }));
  return (rules ?? []).flatMap(({ to: peers = [], ports }) => {
    const addresses = peers.flatMap((peer) => addressesOf(peer, metadata.namespace, pods));
    if (peers.length > 0 && addresses.length === 0) return [];
    const who = peers.length > 0 ? `ip ${direction === 'Egress' ? 'daddr' : 'saddr'} ${setOf(addresses, dotted)}` : '';
    return portMatches(ports, pods).map((where) => `${who} ${where} accept`);
  });
}

const chain = (name: string, rules: string[]): string => `chain ${name} {\n${rules.join('\n')}\n}`;

/** The chain named for the direction gives the verdict. An address that is no known pod's gets nowhere. */
function chainsFor(direction: Direction, pods: LocalPod[]): string[] {
  const chains: string[] = [];
  const add = (rules: string[]): string => {
    const name = `${direction}${chains.length}`;
    chains.push(chain(name, rules));
    return name;
  };
  const compiled = new Map<NetworkPolicy, string>();
  const verdicts = pods.map(({ address, pod, policies }) => {
    const jumps = policies
      .filter(
        ({ spec }) => spec.policyTypes?.includes(direction) && selects(spec.podSelector ?? {}, pod.metadata.labels),
      )
      .map((policy) => `jump ${compiled.getOrInsertComputed(policy, () => add(rulesOf(policy, direction, pods)))}`);
    return `${address} : ${jumps.length > 0 ? `goto ${add([...jumps, 'drop'])}` : 'accept'}`;
  });
  const byPod =
    verdicts.length > 0 ? [`ip ${direction === 'Egress' ? 'saddr' : 'daddr'} vmap { ${verdicts.join(', ')} }`] : [];
  return [...chains, chain(direction, ['ct state established,related accept', ...byPod, 'drop'])];
}

/** The nftables script that enforces NetworkPolicy. It replaces the last one in a single step. No tenant's text is in it. */
export function renderRuleset(pods: LocalPod[]): string {
  const hook = (name: string, where: string, ...rules: string[]): string =>
    chain(name, [`type filter hook ${where};`, ...rules]);
  const [fromPod, toPod] = ['iifname "veth*"', 'oifname "veth*"'];
  return [
    'table inet vcm-policy',
    'delete table inet vcm-policy',
    'table inet vcm-policy {',
    ...DIRECTIONS.flatMap((direction) => chainsFor(direction, pods)),
    // A pod may forge its address, and has a link-local IPv6 one that leads to the node.
    hook(
      'arriving',
      'prerouting priority raw',
      `${fromPod} meta nfproto ipv6 drop`,
      `${fromPod} fib saddr . iif oif missing drop`,
    ),
    hook('to_node', 'input priority filter', `${fromPod} jump Egress`),
    hook('leaving_pod', 'forward priority filter', `${fromPod} jump Egress`),
    hook('entering_pod', 'forward priority filter + 1', `${toPod} jump Ingress`),
    '}\n',
  ].join('\n');
}
