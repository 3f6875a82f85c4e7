import { asCidrs, inAnyBlock, intersectBlocks, type Block } from '#libs/domain/addresses';
import { copyName } from '#libs/domain/names';
import type { Labels, NetworkPolicy } from '#libs/kube/objects';
import { copyMetadata } from '../metadata.ts';
import { confineNamespaceSelector } from '../namespace.ts';
import { Refusal } from '../refusal.ts';
import { requirementsOf, selects } from '../selectors.ts';
import { DNS_LABELS, DNS_SERVICE } from '../service.ts';
import { allDestinations, allSources, asPeers, NOT_A_TENANTS, rulesTo, sourceBlocks } from './isolation.ts';
import type { EgressRule, NetworkIsolation, Peer, SystemTarget } from './isolation.ts';

const LARGEST_SPEC_BYTES = 64 * 1024;
// Manifests written for real clusters name the port behind the API server's Service.
const USUAL_API_PORT = 6443;

/** The peers, as far as network isolation allows them. Unknown fields could widen them, and are left out. */
function narrow(peers: Peer[], blocks: Block[], isolation: NetworkIsolation): Peer[] {
  return peers.flatMap(({ ipBlock, podSelector, namespaceSelector }) =>
    ipBlock
      ? asPeers(blocks.flatMap((block) => intersectBlocks(ipBlock, block)))
      : [
          {
            podSelector,
            namespaceSelector: namespaceSelector && confineNamespaceSelector(namespaceSelector, isolation),
          },
        ],
  );
}

/** A selector for ingress also finds the operator's namespaces, as manifests that admit an ingress controller expect. */
function operatorsPods({ namespaceSelector, podSelector }: Peer): Peer[] {
  if (!namespaceSelector) return [];
  return [
    {
      podSelector,
      namespaceSelector: { matchExpressions: [...requirementsOf(namespaceSelector), NOT_A_TENANTS] },
    },
  ];
}

/** The part of the API server or DNS that a rule would allow, were it where a real cluster has it. */
function allowedPart({ to, ports }: EgressRule, target: SystemTarget, isItsPod: (peer: Peer) => boolean): SystemTarget {
  const isNamed = (peer: Peer): boolean =>
    peer.ipBlock ? inAnyBlock(target.serviceIp, [peer.ipBlock]) : isItsPod(peer);
  const isOpen = ({ name, protocol, port }: SystemTarget['ports'][number]): boolean =>
    !ports?.length ||
    ports.some(({ protocol: wanted = 'TCP', port: first = port, endPort }) => {
      const numbers = name === 'https' ? [port, USUAL_API_PORT] : [port];
      const inRange = typeof first === 'number' && numbers.some((each) => first <= each && each <= (endPort ?? first));
      return wanted === protocol && (first === name || inRange);
    });
  return { ...target, ports: !to?.length || to.some(isNamed) ? target.ports.filter(isOpen) : [] };
}

const isAddress = (text: string): boolean => asCidrs([text]).length > 0;

export function checkNetworkPolicy({ spec }: NetworkPolicy): void {
  if (JSON.stringify(spec).length > LARGEST_SPEC_BYTES) {
    throw new Refusal(`A NetworkPolicy may have ${LARGEST_SPEC_BYTES / 1024} KiB of rules. Split it into several.`);
  }
  // Programs disagree on what 010.0.0.0 is.
  const peers = [
    ...(spec.ingress ?? []).flatMap(({ from = [] }) => from),
    ...(spec.egress ?? []).flatMap(({ to = [] }) => to),
  ];
  const cidrs = peers.flatMap(({ ipBlock }) => (ipBlock ? [ipBlock.cidr, ...(ipBlock.except ?? [])] : []));
  const odd = cidrs.find((cidr) => !isAddress(cidr.replace(/\/(0|[1-9]\d*)$/, '')));
  if (odd) throw new Refusal(`Write the range ${odd} without leading zeros.`);
}

/** What both the tenant's policy and network isolation allow. `systemLabels` are those of its kube-system namespace. */
export function translateNetworkPolicy(
  source: NetworkPolicy,
  isolation: NetworkIsolation,
  systemLabels: Labels = {},
): NetworkPolicy {
  checkNetworkPolicy(source);
  const { podSelector, policyTypes, ingress = [], egress = [] } = source.spec;
  const isDns = ({ namespaceSelector, podSelector: pods = {} }: Peer): boolean =>
    (namespaceSelector
      ? selects(namespaceSelector, systemLabels)
      : source.metadata.namespace === DNS_SERVICE.namespace) && selects(pods, DNS_LABELS);
  const incoming = ingress.map(({ from, ports }) => ({
    from: from?.length
      ? [...narrow(from, sourceBlocks(isolation), isolation), ...from.flatMap(operatorsPods)]
      : allSources(isolation),
    ports,
  }));
  const outgoing = egress.flatMap((rule) => [
    {
      to: rule.to?.length ? narrow(rule.to, isolation.outside, isolation) : allDestinations(isolation),
      ports: rule.ports,
    },
    ...rulesTo(allowedPart(rule, isolation.api, () => false)),
    ...rulesTo(allowedPart(rule, isolation.dns, isDns)),
  ]);
  return {
    metadata: copyMetadata(source.metadata, isolation, copyName(source.metadata.name)),
    // A rule without peers would allow all.
    spec: {
      podSelector,
      policyTypes,
      ingress: incoming.filter(({ from }) => from.length > 0),
      egress: outgoing.filter(({ to }) => to?.length),
    },
  };
}
