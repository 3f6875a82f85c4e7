import type { ListedOperation, Operation } from '#libs/contract/operations';
import type { ExclusiveOperation, OperationRecord } from '#libs/domain/operation';

const common = (record: OperationRecord): Omit<Operation, 'id' | 'type'> => ({
  state: record.state,
  step: record.step,
  message: record.message ?? undefined,
  snapshot: record.kind === 'snapshot' ? record.id : (record.snapshotId ?? undefined),
  safetySnapshot: record.safetySnapshotId ?? undefined,
  startedAt: record.startedAt.toISOString(),
  endedAt: record.endedAt?.toISOString(),
});

export const showInCluster = (record: ExclusiveOperation): Operation => ({
  id: record.id,
  type: record.kind === 'copy' ? 'restore' : record.kind,
  ...common(record),
});

export function showOperation(record: OperationRecord): ListedOperation {
  const { id, kind, attempts, requestedBy, input } = record;
  return { id, kind, ...common(record), attempts, requestedBy, version: input.target?.versionName };
}
