import {
  timestamp,
  type Container,
  type ContainerStatus,
  type Labels,
  type Pod,
  type PodCondition,
  type PodStatus,
} from '#libs/kube/objects';
import { tenantMessage, withMessages } from '../messages.ts';
import { pickKeys } from '../metadata.ts';
import { SOLE_NODE } from '../nodeless.ts';
import { HOSTS_CONTAINER } from './hosts.ts';
import { conditionOf } from './lifecycle.ts';

export const REFUSED = 'RefusedBySuperCluster';

// The kubelet takes these away again. It never removes a condition of any other type.
const TRANSIENT_TYPES = ['PodResizePending', 'PodResizeInProgress'];

const isGate = ({ spec }: Pod, type: string): boolean =>
  spec.readinessGates?.some((gate) => gate.conditionType === type) ?? false;

const sameState = (one: PodCondition, other: PodCondition | undefined): boolean =>
  one.status === other?.status && one.reason === other.reason && one.message === other.message;

/** The conditions of the pod's readiness gates that its copy does not have yet. */
export function gatesToSend(pod: Pod, copy: Pod): PodCondition[] {
  return (pod.status?.conditions ?? [])
    .filter((condition) => isGate(pod, condition.type) && !sameState(condition, conditionOf(copy, condition.type)))
    .map(({ observedGeneration: _theirs, ...condition }) => condition);
}

function mergeConditions(pod: Pod, reported: PodCondition[]): PodCondition[] {
  const fromCopy = reported.map((condition) => {
    const own = conditionOf(pod, condition.type);
    // The Binding has set PodScheduled already, at a time of its own.
    const keepsOwn = own && (isGate(pod, own.type) || (own.type === 'PodScheduled' && sameState(condition, own)));
    return keepsOwn ? own : condition;
  });
  const tenantsOwn = (pod.status?.conditions ?? []).filter(
    ({ type, reason }) =>
      !reported.some((each) => each.type === type) && !TRANSIENT_TYPES.includes(type) && reason !== REFUSED,
  );
  return [...fromCopy, ...tenantsOwn];
}

function ownContainers(
  statuses: ContainerStatus[] | undefined,
  containers: Container[] = [],
): ContainerStatus[] | undefined {
  return statuses?.flatMap((status) => {
    const container = containers.find(({ name }) => name === status.name);
    const isOwn = (mount: { name: string }): boolean =>
      container?.volumeMounts?.some(({ name }) => name === mount.name) ?? false;
    if (!container) return [];
    // Defaults of ours and of the super cluster are not the tenant's requests.
    const stated = (kind: 'requests' | 'limits', shown: Labels | undefined): Labels | undefined =>
      shown && pickKeys(shown, (name) => container.resources?.[kind]?.[name] !== undefined);
    const { resources, allocatedResources, volumeMounts } = status;
    return {
      ...status,
      volumeMounts: volumeMounts?.filter(isOwn),
      allocatedResources: stated('requests', allocatedResources),
      resources: resources && {
        requests: stated('requests', resources.requests),
        limits: stated('limits', resources.limits),
      },
    };
  });
}

export interface StatusScope {
  clusterId: string;
  /** False for an API server before 1.34, which has no such field. */
  hasObservedGeneration: boolean;
  /** Given for a nodeless cluster. */
  hideNodes?: (message: string) => string;
}

/** The status of a copy that has all of the pod's changes, as the pod's own. */
export function tenantStatus(
  pod: Pod,
  copy: Pod,
  { clusterId, hasObservedGeneration, hideNodes }: StatusScope,
): PodStatus {
  const { name, namespace, uid, generation } = pod.metadata;
  const aliases: [string | undefined, string | undefined][] = [
    [copy.metadata.name, name],
    [copy.metadata.uid, uid],
  ];
  const status = withMessages(copy.status ?? {}, (message) =>
    tenantMessage(hideNodes?.(message) ?? message, { clusterId, namespace, aliases }).replace(
      new RegExp(`${HOSTS_CONTAINER} ?`),
      '',
    ),
  );
  const translated = (observed: number | undefined, before: number | undefined): number | undefined =>
    hasObservedGeneration && observed !== undefined && observed === copy.metadata.generation ? generation : before;
  const reported = (status.conditions ?? []).map((condition) => ({
    ...condition,
    observedGeneration: translated(condition.observedGeneration, conditionOf(pod, condition.type)?.observedGeneration),
  }));
  return {
    ...status,
    ...(hideNodes && status.hostIP && { hostIP: SOLE_NODE.address, hostIPs: [{ ip: SOLE_NODE.address }] }),
    qosClass: pod.status?.qosClass,
    nominatedNodeName: undefined,
    observedGeneration: translated(status.observedGeneration, pod.status?.observedGeneration),
    conditions: mergeConditions(pod, reported),
    initContainerStatuses: ownContainers(status.initContainerStatuses, pod.spec.initContainers),
    containerStatuses: ownContainers(status.containerStatuses, pod.spec.containers),
    ephemeralContainerStatuses: ownContainers(status.ephemeralContainerStatuses, pod.spec.ephemeralContainers),
  };
}

function withCondition(pod: Pod, condition: PodCondition): PodStatus {
  const conditions = pod.status?.conditions ?? [];
  if (sameState(condition, conditionOf(pod, condition.type))) return pod.status ?? {};
  const others = conditions.filter(({ type }) => type !== condition.type);
  return { ...pod.status, conditions: [...others, { ...condition, lastTransitionTime: timestamp() }] };
}

export function refusedStatus(pod: Pod, message: string): PodStatus {
  return withCondition(pod, { type: 'PodScheduled', status: 'False', reason: REFUSED, message });
}

/** The end of a pod whose copy went without a final status, as Kubernetes marks a pod whose node did. */
export function lostStatus(pod: Pod): PodStatus {
  const message = 'The pod was removed from the shared cluster';
  const disruption = { type: 'DisruptionTarget', status: 'True', reason: 'DeletionBySuperCluster', message };
  return { ...withCondition(pod, conditionOf(pod, disruption.type) ?? disruption), phase: 'Failed' };
}
