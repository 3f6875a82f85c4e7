import { superNamespace } from '#libs/domain/names';
import { confineNamespaceSelector } from '../namespace.ts';
import type { PodStep } from './step.ts';

/** Rules about other pods see this cluster's namespaces, and no others. */
export const confineAffinity: PodStep = ({ spec: { affinity } }, _source, scope) => {
  const terms = [affinity?.podAffinity, affinity?.podAntiAffinity].flatMap((rules) => [
    ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
  ]);
  for (const term of terms) {
    term.namespaces &&= term.namespaces.map((namespace) => superNamespace(scope.clusterId, namespace));
    term.namespaceSelector &&= confineNamespaceSelector(term.namespaceSelector, scope);
    // The tenant's API server has merged these into the selector, and the super cluster's would do so again.
    term.matchLabelKeys = term.mismatchLabelKeys = undefined;
  }
};

/** From 1.34 an API server merges `matchLabelKeys` into the selector, and refuses them there a second time. */
export const withMergedSpreadKeys: PodStep = ({ spec }, { metadata: { labels = {} } }) => {
  for (const constraint of spec.topologySpreadConstraints ?? []) {
    const { labelSelector: selector, matchLabelKeys = [] } = constraint;
    constraint.matchLabelKeys = undefined;
    for (const [key, value] of Object.entries(labels)) {
      if (!selector || !matchLabelKeys.includes(key) || selector.matchExpressions?.some((each) => each.key === key))
        continue;
      (selector.matchExpressions ??= []).push({ key, operator: 'In', values: [value] });
    }
  }
};
