import type { EventSummary, PodSummary } from '#libs/contract/workloads';
import type { ContainerStatus, Event, Pod } from '#libs/kube/objects';

const LONGEST_TEXT = 1024;

/** Tenants write these fields, and the API server limits few of them. */
const clipped = (text = ''): string => (text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text);

const reasonOf = ({ state }: ContainerStatus): string | undefined =>
  state?.waiting?.reason ?? state?.terminated?.reason;

function statusOf({ metadata, status = {} }: Pod): string {
  const { phase = 'Pending', reason, initContainerStatuses = [], containerStatuses = [] } = status;
  if (metadata.deletionTimestamp && phase !== 'Succeeded' && phase !== 'Failed') return 'Terminating';
  if (reason) return reason;
  const stuck = initContainerStatuses
    .map(reasonOf)
    .find((each) => each && each !== 'Completed' && each !== 'PodInitializing');
  if (stuck) return `Init:${stuck}`;
  const reasons = containerStatuses.map(reasonOf);
  return reasons.find((each) => each && each !== 'Completed') ?? (phase === 'Succeeded' ? 'Completed' : phase);
}

export function summarizePod(pod: Pod): PodSummary {
  const { namespace = '', name, creationTimestamp = '' } = pod.metadata;
  const statuses = pod.status?.containerStatuses ?? [];
  return {
    namespace,
    name,
    phase: clipped(pod.status?.phase ?? 'Pending'),
    status: clipped(statusOf(pod)),
    ready: statuses.filter(({ ready }) => ready).length,
    containers: pod.spec.containers.length,
    restarts: statuses.reduce((sum, { restartCount }) => sum + restartCount, 0),
    createdAt: new Date(creationTimestamp).toISOString(),
  };
}

/** The old and the new API for events each have their own fields for how often and when. */
export function summarizeEvent(event: Event): EventSummary {
  const { metadata, involvedObject: about, series } = event;
  const lastSeen = series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? metadata.creationTimestamp;
  return {
    namespace: metadata.namespace ?? '',
    object: clipped(`${about.kind ?? ''}/${about.name ?? ''}`),
    type: clipped(event.type || 'Normal'),
    reason: clipped(event.reason),
    message: clipped(event.message),
    count: series?.count ?? event.count ?? 1,
    lastSeen: new Date(lastSeen ?? 0).toISOString(),
  };
}
