import type { OperationKind, OperationState, Step } from '#libs/contract/operations';
import type { Release } from './release.ts';

export type OperationInput = { target?: Release; discardData?: boolean; overlapSeconds?: number };

/** What earlier steps have found, for the later ones. */
export type OperationProgress = {
  /** etcd holds part of a snapshot, and nothing that is worth keeping. */
  isHalfLoaded?: boolean;
  /** etcd is not the one that the cluster's pods belong to. */
  hasLostData?: boolean;
  /** Why the operation is being undone. It then ends as Failed. */
  failure?: string;
};

/** Work on a cluster that takes several steps, with all that another process needs to go on with it. */
export interface OperationRecord {
  id: string;
  clusterId: string;
  kind: OperationKind;
  state: OperationState;
  step: Step;
  /** How often the present step has failed. */
  attempts: number;
  retryAt: Date | null;
  message: string | null;
  requestedBy: string;
  input: OperationInput;
  progress: OperationProgress;
  /** Neither can be deleted while the operation runs, and nor can a snapshot with the operation's own id. */
  snapshotId: string | null;
  safetySnapshotId: string | null;
  startedAt: Date;
  endedAt: Date | null;
}

/** Each kind's steps, in order. An operation only ever moves forward in its list. */
export const PLANS = {
  upgrade: ['Snapshot', 'Upgrade', 'RollBack'],
  restore: ['Stop', 'SafetySnapshot', 'StopPods', 'Load', 'RollBack', 'Start', 'ReissueTokens'],
  copy: ['Load', 'Start', 'ReissueTokens'],
  rotate: ['ReplaceKeys', 'Start', 'ReissueTokens'],
  snapshot: ['Snapshot'],
  sleep: ['CheckWorkloads', 'StopPods', 'StopControlPlane'],
} as const satisfies Record<OperationKind, Step[]>;

type Position = Pick<OperationRecord, 'kind' | 'step' | 'input' | 'progress'>;

function isNeeded(step: Step, { kind, input, progress }: Position): boolean {
  const hasNothingToKeep = Boolean(input.discardData || progress.isHalfLoaded);
  if (step === 'RollBack') return progress.failure !== undefined;
  if (step === 'SafetySnapshot') return !hasNothingToKeep;
  if (step === 'StopPods' && kind === 'restore') return hasNothingToKeep || Boolean(progress.hasLostData);
  return true;
}

/** Undefined after the last one. */
export function nextStep(operation: Position): Step | undefined {
  const plan: readonly Step[] = PLANS[operation.kind];
  return plan.slice(plan.indexOf(operation.step) + 1).find((step) => isNeeded(step, operation));
}

/** These change what a cluster runs or holds, so it has one at a time, and takes few other requests meanwhile. */
export const EXCLUSIVE_KINDS = ['upgrade', 'restore', 'copy', 'rotate'] as const;

export type ExclusiveOperation = OperationRecord & { kind: (typeof EXCLUSIVE_KINDS)[number] };

/** The cluster's data is being replaced, so it must be neither served nor synced. */
export const isReplacingData = ({ kind, step }: OperationRecord): boolean =>
  (kind === 'restore' || kind === 'copy') && step !== 'Start' && step !== 'ReissueTokens';

export const mayBeHalfLoaded = (operation: OperationRecord): boolean =>
  Boolean(operation.progress.isHalfLoaded) ||
  (isReplacingData(operation) && (operation.step === 'Load' || operation.step === 'RollBack'));

/** Whether the snapshot with the operation's id is yet to be taken. */
export const isBeforeItsSnapshot = ({ step }: OperationRecord): boolean =>
  step === 'Snapshot' || step === 'SafetySnapshot';
