import { parseQuantity } from '#libs/contract/kube-quantity';
import type { Policy } from '#libs/domain/policy';
import type { Container, LimitRange, Pod } from '#libs/kube/objects';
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

/**
 * For a new copy alone, since a running pod's limits can hardly change. A request that is higher is the limit. The
 * defaults in the operator's `ranges` go before ours.
 */
export function withDefaultLimits(copy: Pod, { defaultLimits }: Policy, ranges: LimitRange[] = []): Pod {
  const operators = ranges.flatMap(({ spec }) => spec.limits).flatMap((each) => Object.keys(each.default ?? {}));
  const ours = Object.entries(defaultLimits).filter(([name]) => !operators.includes(name));
  const limited = (container: Container): Container => {
    const [requests, limits] = [{ ...container.resources?.requests }, { ...container.resources?.limits }];
    for (const [name, amount] of ours) {
      if (isStated(limits[name]) || isStated(copy.spec.resources?.limits?.[name])) continue;
      const asked = [amount, requests[name] ?? '0', copy.spec.resources?.requests?.[name] ?? '0'];
      limits[name] = asked.reduce((most, each) => (parseQuantity(each) > parseQuantity(most) ? each : most));
      // The API server would make the limit a request too.
      requests[name] ??= '0';
    }
    return { ...container, resources: { ...container.resources, requests, limits } };
  };
  const { containers, initContainers } = copy.spec;
  return {
    ...copy,
    spec: { ...copy.spec, containers: containers.map(limited), initContainers: initContainers?.map(limited) },
  };
}
