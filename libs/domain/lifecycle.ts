import type { Phase } from '#libs/contract/clusters';
import { exclusiveOperationOf, type ClusterSummary } from './cluster.ts';
import { isDegraded, REQUIRED_CONDITIONS, type Readiness } from './conditions.ts';
import { isReplacingData } from './operation.ts';
import { RequestRefused } from './refusal.ts';

export type State =
  'Starting' | 'NotReady' | 'Running' | 'Operating' | 'Stuck' | 'FallingAsleep' | 'Asleep' | 'Failed' | 'Deleting';

export type Request =
  'update' | 'kubeconfig' | 'snapshot' | 'sleep' | 'wake' | 'upgrade' | 'restore' | 'rotate' | 'delete';

interface Row {
  /** What users see. */
  phase: Phase;
  /** The requests that it accepts, and the state that each leads to. It refuses all others. */
  accepts: Partial<Record<Request, State | 'same'>>;
  /** What the manager does. Operations that are running come first in every state but Deleting. */
  work: 'run' | 'operate' | 'stop' | 'tearDown';
  /** Where that work can lead. The manager also makes requests, when a schedule or a time limit says so. */
  leadsTo: State[];
}

const BASICS = { update: 'same', kubeconfig: 'same', delete: 'Deleting' } as const;
const OPERATIONS = { upgrade: 'Operating', restore: 'Operating', rotate: 'Operating' } as const;
const AWAKE = { ...BASICS, ...OPERATIONS, sleep: 'FallingAsleep', wake: 'same' } as const;
const SLEEPING = { ...BASICS, ...OPERATIONS, snapshot: 'same', sleep: 'same', wake: 'Starting' } as const;

/** The whole life of a cluster. It begins as Starting, as Operating if it is a copy, or as Running in the pool. */
export const LIFECYCLE: Record<State, Row> = {
  /** Its API server has not answered yet. */
  Starting: { phase: 'Pending', accepts: AWAKE, work: 'run', leadsTo: ['NotReady', 'Running'] },
  /** Its API server has answered, but the control plane or the syncer is not ready. */
  NotReady: { phase: 'Pending', accepts: { ...AWAKE, snapshot: 'same' }, work: 'run', leadsTo: ['Running'] },
  Running: { phase: 'Running', accepts: { ...AWAKE, snapshot: 'same' }, work: 'run', leadsTo: ['NotReady'] },
  /** An upgrade, a restore, a copy or a rotation is under way. operation.ts lists their steps. */
  Operating: {
    phase: 'Updating',
    accepts: { ...BASICS, wake: 'same' },
    work: 'operate',
    leadsTo: ['Stuck', 'Failed', 'Starting', 'NotReady', 'Running'],
  },
  /** That operation is retrying a step, or undoing itself. A restore takes its place. */
  Stuck: {
    phase: 'Updating',
    accepts: { ...BASICS, wake: 'same', restore: 'Operating' },
    work: 'operate',
    leadsTo: ['Operating', 'Failed', 'Starting', 'NotReady', 'Running'],
  },
  /** It starts again if sleep turns out to lose pods. */
  FallingAsleep: { phase: 'Updating', accepts: SLEEPING, work: 'operate', leadsTo: ['Asleep', 'Starting'] },
  Asleep: { phase: 'Sleeping', accepts: SLEEPING, work: 'stop', leadsTo: [] },
  /** A snapshot could not be loaded, and there was no other to go back to. So it has no objects to serve. */
  Failed: { phase: 'Failed', accepts: { ...BASICS, restore: 'Operating' }, work: 'stop', leadsTo: [] },
  /** Its row is removed last. */
  Deleting: { phase: 'Deleting', accepts: { delete: 'same' }, work: 'tearDown', leadsTo: [] },
};

export function stateOf(record: ClusterSummary): State {
  const { deletedAt, lastOperation, operations, sleep, conditions, endpoint } = record;
  if (deletedAt) return 'Deleting';
  if (lastOperation?.state === 'Running') return lastOperation.message ? 'Stuck' : 'Operating';
  if (lastOperation?.progress.isHalfLoaded) return 'Failed';
  if (sleep) return operations.some(({ kind }) => kind === 'sleep') ? 'FallingAsleep' : 'Asleep';
  if (REQUIRED_CONDITIONS.every((type) => conditions[type]?.status)) return 'Running';
  return endpoint ? 'NotReady' : 'Starting';
}

export const phaseOf = (record: ClusterSummary): Phase => LIFECYCLE[stateOf(record)].phase;

export const accepts = (record: ClusterSummary, request: Request): boolean =>
  request in LIFECYCLE[stateOf(record)].accepts;

function whyRefused(record: ClusterSummary): string {
  const [state, operation] = [stateOf(record), record.lastOperation];
  if (state === 'Deleting') return 'is being deleted. Wait until it is gone.';
  if (state === 'Failed')
    return `has no data. Restore its snapshot once that is whole, or delete it. ${operation?.message}`;
  if (state === 'Starting') return 'is still starting.';
  return `is in the middle of its ${operation?.kind}. Wait until that has ended.`;
}

export function requireAccepted(record: ClusterSummary, request: Request): void {
  if (!accepts(record, request)) throw new RequestRefused(`The cluster "${record.name}" ${whyRefused(record)}`);
}

/** Whether its API server must not be used, whatever still runs: open connections to it are cut. */
export function isOutOfService(record: ClusterSummary): boolean {
  const operation = exclusiveOperationOf(record);
  return ['Asleep', 'Failed', 'Deleting'].includes(stateOf(record)) || Boolean(operation && isReplacingData(operation));
}

/** Whether its API server can be called now. Nothing else answers that question. */
export function canTakeRequests(record: ClusterSummary): boolean {
  const { endpoint, conditions } = record;
  return Boolean(
    endpoint && (conditions.ControlPlaneReady?.status || isDegraded(conditions)) && !isOutOfService(record),
  );
}

export const isToBeSynced = (record: ClusterSummary): boolean => !record.sleep && !isOutOfService(record);

/** In the states whose work is to stop, the condition that shows it to be done. */
export function stoppedCondition(record: ClusterSummary): Readiness<'ControlPlaneReady'> {
  if (stateOf(record) !== 'Failed') return { status: false, reason: 'Asleep' };
  return { status: false, reason: 'NoData', message: record.lastOperation?.message ?? undefined };
}
