import { asCidrs } from '#libs/domain/addresses';
import { equivalent } from '#libs/domain/compare';
import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { Labels, Node, Taint } from '#libs/kube/objects';
import { MIRRORED } from './classes.ts';
import { pickKeys } from './metadata.ts';

export const HOSTNAME_LABEL = 'kubernetes.io/hostname';
export const KUBELET_PORT = 10_250;
const FROM_NODE_ANNOTATION = `${OUR_DOMAIN}/from-node`;

/** What a vNode has from the real node. The rest of its labels and taints are the tenant's own. */
interface Inherited {
  labels: string[];
  taints: string[];
  unschedulable: boolean;
}

export interface NodeEdits {
  labels: Labels;
  taints: Taint[];
  cordoned: boolean;
}

const taintId = ({ key, effect }: Taint): string => `${key}:${effect}`;

function inheritedBy({ metadata }: Node): Inherited | undefined {
  try {
    const { labels, taints, unschedulable } = JSON.parse(
      metadata.annotations?.[FROM_NODE_ANNOTATION] ?? '',
    ) as Inherited;
    return { labels: [...labels], taints: [...taints], unschedulable };
  } catch {
    // The tenant can write anything here.
    return undefined;
  }
}

/** What the tenant has done to a vNode with `kubectl label`, `taint` and `cordon`. Undefined if nothing. */
export function editsOf(vNode: Node | undefined): NodeEdits | undefined {
  const inherited = vNode && inheritedBy(vNode);
  if (!vNode || !inherited) return undefined;
  const labels = pickKeys(vNode.metadata.labels, (key) => !inherited.labels.includes(key));
  const taints = (vNode.spec?.taints ?? []).filter((taint) => !inherited.taints.includes(taintId(taint)));
  const cordoned = Boolean(vNode.spec?.unschedulable) && !inherited.unschedulable;
  return cordoned || taints.length > 0 || Object.keys(labels).length > 0 ? { labels, taints, cordoned } : undefined;
}

/** What an edit changes of the labels, taints and cordon that a vNode has from the real node. */
export function lostInheritance(old: Node, edited: Node): string | undefined {
  const { labels = [], taints = [], unschedulable = false } = inheritedBy(old) ?? {};
  const taintIn = (node: Node, id: string): Taint | undefined =>
    node.spec?.taints?.find((taint) => taintId(taint) === id);
  const label = labels.find((key) => old.metadata.labels?.[key] !== edited.metadata.labels?.[key]);
  const taint = taints.find((id) => !equivalent(taintIn(old, id), taintIn(edited, id)));
  if (label ?? taint) return label ? `label ${label}` : `taint ${taint}`;
  return unschedulable && !edited.spec?.unschedulable ? 'cordon' : undefined;
}

/** The addresses that a node and its pods send from. */
export const rangesOfNode = (node: Node | undefined): string[] => [
  ...asCidrs((node?.status?.addresses ?? []).map(({ address }) => address)),
  ...(node?.spec?.podCIDRs ?? []),
];

/** What tenants may know of a real node: nothing about other tenants, and nothing that changes with each heartbeat. */
export function nodeFacts({ metadata: { name, uid, resourceVersion, labels }, spec, status = {} }: Node): Node {
  const { capacity, allocatable, addresses, conditions, nodeInfo } = status;
  return {
    metadata: { name, uid, resourceVersion, labels },
    spec: { taints: spec?.taints, unschedulable: spec?.unschedulable, podCIDRs: spec?.podCIDRs },
    status: {
      capacity,
      allocatable,
      addresses,
      conditions: conditions?.map(({ lastHeartbeatTime: _changing, ...condition }) => condition),
      nodeInfo: nodeInfo && { ...nodeInfo, machineID: '', systemUUID: '', bootID: '' },
      daemonEndpoints: { kubeletEndpoint: { Port: KUBELET_PORT } },
    },
  };
}

/** The vNode for a real node's facts, keeping what the tenant added to the `current` one. */
export function virtualNode({ metadata: { name, labels = {} }, spec, status }: Node, current?: Node): Node {
  const edits = editsOf(current);
  const taints = spec?.taints ?? [];
  const inherited: Inherited = {
    labels: Object.keys(labels),
    taints: taints.map(taintId),
    unschedulable: Boolean(spec?.unschedulable) && !edits?.cordoned,
  };
  return {
    metadata: {
      ...current?.metadata,
      name,
      labels: { ...edits?.labels, ...labels },
      annotations: { ...current?.metadata.annotations, ...MIRRORED, [FROM_NODE_ANNOTATION]: JSON.stringify(inherited) },
    },
    spec: {
      ...current?.spec,
      taints: [...taints, ...(edits?.taints ?? []).filter((taint) => !inherited.taints.includes(taintId(taint)))],
      unschedulable: spec?.unschedulable || edits?.cordoned || undefined,
    },
    status,
  };
}
