import type { Step } from '#libs/contract/operations';
import type { ClusterRecord } from '#libs/domain/cluster';
import type { Prisma } from '#libs/db/generated/client';
import type { OperationRecord } from '#libs/domain/operation';
import type { Context } from '../lifecycle/context.ts';

/** Where an operation goes next. All of it is recorded at once. */
export interface Outcome {
  next: Step | 'done';
  operation?: Partial<OperationRecord>;
  cluster?: Prisma.ClusterUncheckedUpdateManyInput;
}

/** It may be cut off and repeated. It resolves to nothing while it waits for someone else, and is retried if it throws. */
export type StepWork = (context: Context, record: ClusterRecord, operation: OperationRecord) => Promise<Outcome | void>;

export const fail = (failure: string, cluster?: Outcome['cluster']): Outcome => ({
  next: 'done',
  operation: { failure },
  cluster,
});

/** Has the syncer start afresh, while the API server goes on. */
export function resync({ conditions: { SyncerReady: _stale, ...conditions } }: ClusterRecord): Outcome['cluster'] {
  return { conditions, epoch: { increment: 1 } };
}
