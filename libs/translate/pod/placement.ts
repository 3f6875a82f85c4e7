import { requireOfNode } from './node-placement.ts';
import type { PodStep } from './step.ts';

/** The template's choice of nodes and runtime. The pod's own selector holds as well, so it can narrow that and no more. */
export const withPlacement: PodStep = ({ spec }, _source, { placement = {} }) => {
  const { nodeSelector = {}, tolerations = [], runtimeClass } = placement;
  const matchExpressions = Object.entries(nodeSelector).map(([key, value]) => ({
    key,
    operator: 'In',
    values: [value],
  }));
  if (matchExpressions.length > 0) requireOfNode(spec, { matchExpressions });
  if (tolerations.length > 0) spec.tolerations = [...(spec.tolerations ?? []), ...tolerations];
  if (runtimeClass) spec.runtimeClassName = runtimeClass;
};
