import { Refusal } from '../refusal.ts';
import type { PodStep } from './step.ts';

const DEFAULT_HANDLER = 'runc';

/** Only a class that the operator offers counts in the super cluster, so no tenant can outrank another. */
export const withOfferedPriority: PodStep = ({ spec }, _source, { offeredPriorityClasses }) => {
  spec.priorityClassName = offeredPriorityClasses.find((name) => name === spec.priorityClassName);
  spec.priority = spec.preemptionPolicy = undefined;
};

/** A RuntimeClass of the tenant's own stands for the offered one with the same handler. */
export const withOfferedRuntime: PodStep = ({ spec }, _source, { offeredRuntimeClasses: offered, runtimeHandler }) => {
  const wanted = spec.runtimeClassName;
  spec.overhead = undefined;
  if (!wanted || offered.some(({ metadata }) => metadata.name === wanted)) return;
  const handler = runtimeHandler(wanted);
  spec.runtimeClassName = offered.find((each) => each.handler === handler)?.metadata.name;
  if (spec.runtimeClassName || handler === DEFAULT_HANDLER) return;
  const names = offered.map(({ metadata }) => metadata.name).join(', ') || 'none';
  throw new Refusal(`The shared cluster has no runtime for the RuntimeClass "${wanted}". It offers: ${names}.`);
};
