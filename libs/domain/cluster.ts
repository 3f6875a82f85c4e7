import type { AddOnStatus } from '#libs/contract/add-ons';
import { DEFAULT_BUDGET, lowestOf, type Amounts, type Budget } from '#libs/contract/budgets';
import type { Phase } from '#libs/contract/clusters';
import { DEFAULT_SLEEP_POLICY, type SleepPolicy } from '#libs/contract/sleep';
import type { SnapshotPolicy } from '#libs/contract/snapshots';
import type { TemplateSpec } from '#libs/contract/templates';
import { addOnStatuses, type AddOnState } from './add-ons.ts';
import type { Prisma } from '#libs/db/generated/client';
import { runningOperation, type OperationRecord } from './operation.ts';

/** What the super cluster has allocated to a virtual cluster. It never changes. */
export type ClusterNetwork = { serviceCidr: string; apiIp: string; dnsIp: string };

export type SleepOrder = Pick<SleepPolicy, 'stopWorkloads' | 'force'>;

export type Readiness = { status: boolean; reason: string; message?: string };
export type Condition = Readiness & { since: string };

/** The reconciler writes the first, and the syncer the second. */
export const CONDITION_TYPES = ['ControlPlaneReady', 'SyncerReady'] as const;
/** The others have no say in a cluster's phase, and are there only once something has been wrong. */
export type ConditionType = (typeof CONDITION_TYPES)[number] | 'StorageReady' | 'SnapshotsReady';

export const WITH_NAMES = {
  include: { tenant: { select: { name: true, budget: true } }, template: { select: { spec: true } } },
} as const;

type Row = Prisma.ClusterGetPayload<typeof WITH_NAMES>;

export interface ClusterRecord extends Omit<
  Row,
  'labels' | 'quota' | 'network' | 'conditions' | 'sleep' | 'operation' | 'template' | 'addOns' | 'snapshotFailure'
> {
  snapshotFailure: Condition | null;
  operation: OperationRecord | null;
  template: { spec: TemplateSpec } | null;
  addOns: Record<string, AddOnState>;
  sleep: SleepOrder | null;
  quota: Amounts;
  labels: Record<string, string>;
  network: ClusterNetwork | null;
  conditions: Partial<Record<ConditionType, Condition>>;
}

/** All that is shown of a cluster. Its keys are most of its row. */
export type ClusterSummary = Omit<ClusterRecord, 'keys'>;

/** Prisma knows nothing of what is inside a JSON column. */
export const asRecord = (row: Row): ClusterRecord => row as unknown as ClusterRecord;
export const asSummary = (row: Omit<Row, 'keys'>): ClusterSummary => row as unknown as ClusterSummary;

export const budgetOf = ({ budget }: { budget: unknown }): Budget => ({ ...DEFAULT_BUDGET, ...(budget as Amounts) });

export function sleepPolicyOf({ sleepPolicy, template }: ClusterSummary): SleepPolicy {
  const isOwn = Object.keys(sleepPolicy as object).length > 0;
  return { ...DEFAULT_SLEEP_POLICY, ...(isOwn ? (sleepPolicy as object) : template?.spec.sleepPolicy) };
}

export const snapshotPolicyOf = ({ snapshotPolicy, template }: ClusterSummary): SnapshotPolicy | undefined =>
  (snapshotPolicy as SnapshotPolicy | null) ?? template?.spec.snapshotPolicy;

/** Those of its present launch, and a failure of its schedule of snapshots. */
export const conditionsOf = (record: ClusterSummary): ClusterSummary['conditions'] =>
  record.snapshotFailure && snapshotPolicyOf(record)
    ? { ...record.conditions, SnapshotsReady: record.snapshotFailure }
    : record.conditions;

/** Its own and its template's, whichever is lower. */
export const quotaOf = ({ quota, template }: Pick<ClusterSummary, 'quota' | 'template'>): Amounts =>
  lowestOf(quota, template?.spec.quota);

export const addOnsOf = ({ template, addOns }: ClusterSummary): AddOnStatus[] =>
  addOnStatuses(template?.spec.addOns ?? [], addOns);

export const isAsleep = ({ conditions }: ClusterSummary): boolean => conditions.ControlPlaneReady?.reason === 'Asleep';

export function phaseOf(record: ClusterSummary): Phase {
  if (record.deletedAt) return 'Deleting';
  if (runningOperation(record)) return 'Updating';
  if (record.sleep) return isAsleep(record) ? 'Sleeping' : 'Updating';
  return CONDITION_TYPES.every((type) => record.conditions[type]?.status) ? 'Running' : 'Pending';
}
