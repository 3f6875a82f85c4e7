import type { ClusterRecord, ClusterSummary } from '#libs/domain/cluster';
import type { Condition, ConditionType, Conditions, Readiness } from '#libs/domain/conditions';
import { PLANS, type OperationRecord } from '#libs/domain/operation';
import type { SnapshotReason } from '#libs/domain/snapshot';
import { newId } from '#libs/domain/tokens';
import { Prisma } from '../../generated/client.ts';
import type { Queries } from '../../postgres/connection.ts';
import { storable } from '../../postgres/storable.ts';

// The pieces that several transitions are made of.

export const LONGEST_MESSAGE = 1000;
const KEPT_OF_EACH_KIND = 50;

/** Has a cluster's clients wait until its control plane is up again, and then start again. */
export const RELAUNCH = { endpoint: null, conditions: {}, epoch: { increment: 1 } };

/** Has the syncer start again, while the API server goes on. */
export function resync({ SyncerReady: _stale, ...conditions }: Conditions): Prisma.ClusterUncheckedUpdateInput {
  return { conditions, epoch: { increment: 1 } };
}

export const WAKE = { sleep: Prisma.DbNull, sleepObstacle: null, ...RELAUNCH };

export function conditionFrom<Type extends ConditionType>(
  { status, reason, message }: Readiness<Type>,
  before: { status: boolean; since: string } | undefined,
  now: Date,
): Condition<Type> {
  const since = before?.status === status ? before.since : now.toISOString();
  return { status, reason, message: message && storable(message, LONGEST_MESSAGE), since };
}

export type NewOperation = Pick<OperationRecord, 'kind' | 'requestedBy'> &
  Partial<Pick<OperationRecord, 'id' | 'input' | 'progress' | 'snapshotId' | 'safetySnapshotId'>>;

/** Also forgets the oldest of its kind. */
export async function beginOperation(
  prisma: Queries,
  clusterId: string,
  { id = newId(), ...operation }: NewOperation,
  startedAt: Date,
): Promise<void> {
  const { kind } = operation;
  await prisma.operation.createMany({ data: { id, clusterId, step: PLANS[kind][0], startedAt, ...operation } });
  await prisma.$executeRaw`
    DELETE FROM "Operation" WHERE state <> 'Running' AND id IN (
      SELECT id FROM "Operation" WHERE "clusterId" = ${clusterId} AND kind = ${kind} ORDER BY number DESC OFFSET ${KEPT_OF_EACH_KIND})`;
}

/** A snapshot that one of them was yet to take fails. */
export async function cancelOperations(
  prisma: Queries,
  operations: OperationRecord[],
  message: string,
  endedAt: Date,
): Promise<void> {
  if (operations.length === 0) return;
  const id = { in: operations.map((each) => each.id) };
  await prisma.operation.updateMany({ where: { id }, data: { state: 'Cancelled', message, endedAt } });
  await prisma.snapshot.updateMany({ where: { id, state: 'Pending' }, data: { state: 'Failed', message } });
}

export const otherThanSnapshots = ({ operations }: ClusterSummary): OperationRecord[] =>
  operations.filter(({ kind }) => kind !== 'snapshot');

export function newSnapshot(
  { id: clusterId, name, tenantId, versionName, release, source, templateName, addOns }: ClusterRecord,
  id: string,
  reason: SnapshotReason,
  createdAt: Date,
): Prisma.SnapshotCreateManyInput {
  const origin = { versionName, release, source, templateName, addOns };
  return { id, tenantId: tenantId ?? '', clusterId, clusterName: name, reason, origin, createdAt };
}
