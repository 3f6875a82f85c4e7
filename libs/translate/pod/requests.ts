import { parseQuantity } from '#libs/kube/quantity';
import type { PodStep } from './step.ts';

const isStated = (quantity = '0'): boolean => parseQuantity(quantity) > 0;

/** A pod that asks for nothing would count for nothing, in the budget and on its node. */
export const withDefaultRequests: PodStep = ({ spec }, _source, { policy }) => {
  for (const [name, amount] of Object.entries(policy.defaultRequests)) {
    if (isStated(spec.resources?.requests?.[name])) continue;
    delete spec.resources?.requests?.[name];
    for (const container of [...(spec.initContainers ?? []), ...spec.containers]) {
      const requests = ((container.resources ??= {}).requests ??= {});
      const limit = container.resources.limits?.[name] ?? amount;
      if (!isStated(requests[name])) requests[name] = parseQuantity(limit) < parseQuantity(amount) ? limit : amount;
    }
  }
};
