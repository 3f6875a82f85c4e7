import type { Node, NodeSelectorTerm, Pod, PodSpec } from '#libs/kube/objects';
import { editsOf, HOSTNAME_LABEL } from '../node.ts';
import { meets, type Requirement } from '../selectors.ts';
import type { PodStep } from './step.ts';
import { tolerates } from './tolerations.ts';

const CORDON = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };
const NO_NODE: Requirement = { key: HOSTNAME_LABEL, operator: 'DoesNotExist' };

/** Terms are alternatives, so whatever must always hold is added to each. */
export function requireOfNode(spec: PodSpec, { matchExpressions = [], matchFields = [] }: NodeSelectorTerm): void {
  const affinity = ((spec.affinity ??= {}).nodeAffinity ??= {});
  const terms = affinity.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const narrowed = (term: NodeSelectorTerm): NodeSelectorTerm => ({
    ...term,
    matchExpressions: [...(term.matchExpressions ?? []), ...matchExpressions],
    matchFields: [...(term.matchFields ?? []), ...matchFields],
  });
  // An empty term matches no node.
  const isEmpty = (term: NodeSelectorTerm): boolean => !term.matchExpressions?.length && !term.matchFields?.length;
  affinity.requiredDuringSchedulingIgnoredDuringExecution = {
    nodeSelectorTerms: terms?.map((term) => (isEmpty(term) ? term : narrowed(term))) ?? [narrowed({})],
  };
}

const nodeName = (operator: 'In' | 'NotIn', name: string): Requirement => ({
  key: 'metadata.name',
  operator,
  values: [name],
});

/** A preset `nodeName` would pass by the scheduler, and with it taints and the room left on the node. */
export const withScheduledNode: PodStep = ({ spec }) => {
  if (spec.nodeName) requireOfNode(spec, { matchFields: [nodeName('In', spec.nodeName)] });
  spec.nodeName = spec.schedulerName = undefined;
};

/** A requirement on a label that only vNodes have, as one on the host names of the nodes that meet it. */
function byHostname(requirement: Requirement, nodes: Node[]): Requirement {
  const holdsElsewhere = meets({}, requirement);
  const values = nodes
    .filter(({ metadata }) => meets(metadata.labels, requirement) !== holdsElsewhere)
    .map(({ metadata }) => metadata.labels?.[HOSTNAME_LABEL] ?? metadata.name);
  if (values.length === 0) return holdsElsewhere ? requirement : NO_NODE;
  return { key: HOSTNAME_LABEL, operator: holdsElsewhere ? 'NotIn' : 'In', values: values.sort() };
}

/** The tenant's own `kubectl label node` works in selectors, though the real node never has the label. */
export const withTenantNodeLabels: PodStep = ({ spec }, _source, { editedNodes, nodeView }) => {
  if (nodeView === 'nodeless') return;
  const tenantKeys = new Set(editedNodes.flatMap((node) => Object.keys(editsOf(node)?.labels ?? {})));
  for (const [key, value] of Object.entries(spec.nodeSelector ?? {})) {
    if (!tenantKeys.has(key)) continue;
    delete spec.nodeSelector?.[key];
    requireOfNode(spec, { matchExpressions: [{ key, operator: 'In', values: [value] }] });
  }
  const affinity = spec.affinity?.nodeAffinity;
  const required = affinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const preferred =
    affinity?.preferredDuringSchedulingIgnoredDuringExecution?.map(({ preference }) => preference) ?? [];
  for (const term of [...required, ...preferred]) {
    term.matchExpressions &&= term.matchExpressions.map((each) =>
      tenantKeys.has(each.key) ? byHostname(each, editedNodes) : each,
    );
  }
};

export function isClosedTo({ spec }: Pod, vNode: Node): boolean {
  const { taints = [], cordoned } = editsOf(vNode) ?? {};
  return [...taints, ...(cordoned ? [CORDON] : [])].some(
    (taint) => taint.effect !== 'PreferNoSchedule' && !spec.tolerations?.some((each) => tolerates(each, taint)),
  );
}

/** The tenant's own `kubectl cordon` and `taint` keep its pods off a node, and nobody else's. */
export const withTenantNodeTaints: PodStep = ({ spec }, source, { editedNodes }) => {
  if (source.spec.nodeName) return;
  const closed = editedNodes.filter((node) => isClosedTo(source, node));
  const names = closed.map(({ metadata }) => metadata.name).sort();
  if (names.length > 0) requireOfNode(spec, { matchFields: names.map((name) => nodeName('NotIn', name)) });
};
