import type { Labels, NodeSelectorTerm } from '#libs/kube/objects';
import { pickKeys } from '../metadata.ts';
import { HOSTNAME_LABEL } from '../node.ts';
import { ARCHITECTURE_LABEL, SOLE_NODE } from '../nodeless.ts';
import { Refusal } from '../refusal.ts';
import { meets, selects } from '../selectors.ts';
import { mayHaveRun } from './lifecycle.ts';
import { isClosedTo } from './node-placement.ts';
import type { PodStep } from './step.ts';

// An image has to fit the machine, whichever that is.
const isAboutPlatform = (key: string): boolean => key === ARCHITECTURE_LABEL || key === 'kubernetes.io/os';

function holds({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm, labels: Labels): boolean {
  return (
    matchExpressions.every((each) => isAboutPlatform(each.key) || meets(labels, each)) &&
    matchFields.every((each) => meets({ 'metadata.name': SOLE_NODE.name }, each))
  );
}

/** In a nodeless cluster, a pod's choice of node is judged against the one that its tenant sees, and never goes down. */
export const withSoleNode: PodStep = ({ spec }, source, { nodeView, editedNodes: [edited] }) => {
  if (nodeView !== 'nodeless') return;
  const labels = edited?.metadata.labels ?? { [HOSTNAME_LABEL]: SOLE_NODE.name };
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const met = terms?.filter((term) => holds(term, labels));
  const matchLabels = pickKeys(spec.nodeSelector, (key) => !isAboutPlatform(key));
  const fits =
    (spec.nodeName ?? SOLE_NODE.name) === SOLE_NODE.name && selects({ matchLabels }, labels) && met?.length !== 0;
  // A pod that runs stays where it is, whatever becomes of the node's labels.
  if (!mayHaveRun(source) && (!fits || (edited && !spec.nodeName && isClosedTo(source, edited)))) {
    throw new Refusal(
      `This cluster has one node, ${SOLE_NODE.name}, and the pod's selector, affinity or tolerations rule it out.`,
    );
  }
  const platforms = met?.map(({ matchExpressions = [] }) => ({
    matchExpressions: matchExpressions.filter(({ key }) => isAboutPlatform(key)),
  }));
  const narrows = platforms?.length && platforms.every(({ matchExpressions }) => matchExpressions.length > 0);
  spec.nodeName = undefined;
  spec.nodeSelector &&= pickKeys(spec.nodeSelector, isAboutPlatform);
  if (spec.affinity)
    spec.affinity.nodeAffinity = narrows
      ? { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: platforms } }
      : undefined;
};
