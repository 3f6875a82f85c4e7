import type { Pod, PodCondition } from '#libs/kube/objects';

export const conditionOf = (pod: Pod, type: string): PodCondition | undefined =>
  pod.status?.conditions?.find((condition) => condition.type === type);

export const hasEnded = ({ status }: Pod): boolean => status?.phase === 'Succeeded' || status?.phase === 'Failed';

export const hasOwnScheduler = ({ spec }: Pod): boolean =>
  (spec.schedulerName ?? 'default-scheduler') !== 'default-scheduler';

/** Whether a tenant's pod has had a copy on a node, and so must never be given another. */
export function mayHaveRun(pod: Pod): boolean {
  return (
    Boolean(pod.status?.startTime) || (conditionOf(pod, 'PodScheduled')?.status === 'True' && !hasOwnScheduler(pod))
  );
}

export const isDaemon = ({ metadata }: Pod): boolean =>
  metadata.ownerReferences?.some(({ kind, controller }) => controller && kind === 'DaemonSet') ?? false;
