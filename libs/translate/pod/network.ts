import { DIRECTIONS, narrowedLabel } from '../network/isolation.ts';
import { selects } from '../selectors.ts';
import type { PodStep } from './step.ts';

/** No selector can say "pods that no policy selects", so those that one does are marked. */
export const withPolicyMarks: PodStep = ({ metadata }, source, { networkPolicies }) => {
  const selecting = networkPolicies.filter(({ spec }) => selects(spec.podSelector ?? {}, source.metadata.labels));
  for (const direction of DIRECTIONS) {
    if (selecting.some(({ spec }) => spec.policyTypes?.includes(direction))) {
      (metadata.labels ??= {})[narrowedLabel(direction)] = 'true';
    }
  }
};
