import type { ClusterChange } from '#libs/db/repositories/clusters/operations';
import type { ClusterRecord } from '#libs/domain/cluster';
import type { OperationProgress, OperationRecord } from '#libs/domain/operation';
import type { Context } from '../lifecycle/context.ts';

/** What a step has done. All of it is recorded at once. */
export interface Effects {
  cluster?: ClusterChange;
  progress?: OperationProgress;
  safetySnapshotId?: string;
}

export type StepResult =
  /** The operation goes on to its next step. If there is none it ends, with the `note` as its message. */
  | ({ outcome: 'done'; note?: string } & Effects)
  /** The step runs again when the cluster changes, and at the latest after `forMs`. */
  | { outcome: 'wait'; forMs?: number }
  /** The cause is shown, and the step runs again after a pause. Throwing means the same. */
  | { outcome: 'retry'; cause: unknown }
  /** For good: the operation ends, and frees what it held. */
  | ({ outcome: 'failed'; message: string } & Effects);

/** It may be cut off at any point, and is then repeated. */
export type StepWork = (context: Context, record: ClusterRecord, operation: OperationRecord) => Promise<StepResult>;

export const done = (effects: Effects & { note?: string } = {}): StepResult => ({ outcome: 'done', ...effects });
export const wait = (forMs?: number): StepResult => ({ outcome: 'wait', forMs });
export const retry = (cause: unknown): StepResult => ({ outcome: 'retry', cause });
export const failed = (message: string, effects?: Effects): StepResult => ({ outcome: 'failed', message, ...effects });
