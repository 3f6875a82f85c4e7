import type { Capsule } from '#libs/contract/capsules';
import type { ContainerStatus, KubeObject, Pod } from '#libs/kube/objects';
import { CLUSTER_DOMAIN } from '#libs/translate/pod/dns';
import { conditionOf } from '#libs/translate/pod/lifecycle';
import { hasPorts, NAMESPACE, type StoredCapsule } from './objects.ts';

export type Workload = KubeObject & { status?: { conditions?: { type: string; status: string; message?: string }[] } };

/** What the cluster has of one capsule. */
export interface Observed extends StoredCapsule {
  workload?: Workload;
  /** The newest. */
  pod?: Pod;
  /** The last warning about it. */
  warning?: string;
}

const ON_ITS_WAY = ['ContainerCreating', 'PodInitializing'];

function troubleOf({ name, state, lastState }: ContainerStatus): string | undefined {
  const { reason = 'ContainerCreating', message } = state?.waiting ?? {};
  const ended = state?.terminated ?? (reason === 'CrashLoopBackOff' ? lastState?.terminated : undefined);
  if (ended)
    return ended.exitCode === 0
      ? undefined
      : `${name} exited with code ${ended.exitCode}: ${ended.message ?? ended.reason}`;
  return ON_ITS_WAY.includes(reason) ? undefined : `${name}: ${reason}${message ? `: ${message}` : ''}`;
}

function stateOf({ spec, workload, pod, metadata }: Observed): Capsule['state'] {
  if (!workload || workload.metadata.deletionTimestamp || metadata.deletionTimestamp)
    return workload || pod ? 'Stopping' : 'Stopped';
  const has = (type: string): boolean =>
    workload.status?.conditions?.some((each) => each.type === type && each.status === 'True') ?? false;
  // A kubelet keeps the old phase until the sandbox has stopped too.
  const codes = pod?.status?.containerStatuses?.map(({ state }) => state?.terminated?.exitCode) ?? [];
  if (codes.length > 0 && codes.every((code) => code === 0) && spec.restart !== 'Always') return 'Succeeded';
  if (codes.length > 0 && !codes.includes(undefined) && spec.restart === 'Never') return 'Failed';
  const phase = pod?.status?.phase ?? (has('Complete') ? 'Succeeded' : has('Failed') ? 'Failed' : 'Pending');
  if (phase === 'Running')
    return pod?.status?.containerStatuses?.some(({ state }) => state?.running) ? 'Running' : 'Pending';
  return phase === 'Succeeded' || phase === 'Failed' ? phase : 'Pending';
}

export function showCapsule(observed: Observed): Capsule {
  const { spec, metadata, pod, warning } = observed;
  const statuses = pod?.status?.containerStatuses ?? [];
  const state = stateOf(observed);
  const unscheduled = pod && conditionOf(pod, 'PodScheduled')?.message;
  const message = statuses.map(troubleOf).find(Boolean) ?? pod?.status?.message ?? unscheduled ?? warning;
  return {
    name: spec.name,
    state,
    message: state.startsWith('Stop') ? undefined : message,
    address: state === 'Running' ? pod?.status?.podIP : undefined,
    host: hasPorts(spec) ? `${spec.name}.${NAMESPACE}.svc.${CLUSTER_DOMAIN}` : undefined,
    restart: spec.restart,
    containers: spec.containers.map(({ name, image }) => {
      const { state: now, lastState, restartCount = 0 } = statuses.find((status) => status.name === name) ?? {};
      const exitCode = (now?.terminated ?? lastState?.terminated)?.exitCode;
      return {
        name,
        image,
        state: now?.running ? 'Running' : now?.terminated ? 'Exited' : 'Waiting',
        exitCode,
        restarts: restartCount,
      };
    }),
    createdAt: metadata.creationTimestamp ?? '',
  };
}
