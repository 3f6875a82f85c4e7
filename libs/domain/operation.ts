import type { Operation, Step } from '#libs/contract/operations';
import { newId } from './tokens.ts';

/** Which Kubernetes a cluster runs. */
export type Release = { versionName: string; release: string; source: string | null };

/** An upgrade, a restore or a rotation, with all that another process needs to go on with it. */
export type OperationRecord = Operation & {
  target?: Release;
  discardData?: boolean;
  /** An earlier attempt has left part of a snapshot in etcd. */
  isHalfLoaded?: boolean;
  overlapSeconds?: number;
  /** Why it is being undone. */
  failure?: string;
};

export function newOperation(type: Operation['type'], step: Step, details: Partial<OperationRecord>): OperationRecord {
  return { id: newId(), type, state: 'Running', step, startedAt: new Date().toISOString(), ...details };
}

export const runningOperation = ({ operation }: { operation: OperationRecord | null }): OperationRecord | undefined =>
  operation?.state === 'Running' ? operation : undefined;

const HALTING: (Step | undefined)[] = ['Stop', 'SafetySnapshot', 'StopPods', 'Load'];

/** Its data is being replaced, so it must be neither served nor synced. */
export const isHalted = (record: { operation: OperationRecord | null }): boolean =>
  HALTING.includes(runningOperation(record)?.step);

/** The change that has a cluster's clients wait, and then start afresh. */
export const AFRESH = { endpoint: null, conditions: {}, epoch: { increment: 1 } };
