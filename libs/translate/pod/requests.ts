import type { PodStep } from './step.ts';

/** A pod that asks for nothing would count for nothing, in the budget and on its node. */
export const withDefaultRequests: PodStep = ({ spec }, _source, { policy }) => {
  const unstated = Object.entries(policy.defaultRequests).filter(([name]) => !spec.resources?.requests?.[name]);
  for (const container of [...(spec.initContainers ?? []), ...spec.containers]) {
    const { requests = {}, limits = {} } = (container.resources ??= {});
    for (const [name, amount] of unstated) {
      if (!requests[name] || requests[name] === '0')
        requests[name] = limits[name] ? (requests[name] ?? limits[name]) : amount;
    }
    container.resources.requests = requests;
  }
};
