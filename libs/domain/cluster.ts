import type { AddOnStatus } from '#libs/contract/add-ons';
import type { Amounts } from '#libs/contract/budgets';
import type { NodeView } from '#libs/contract/placement';
import { DEFAULT_SLEEP_POLICY, type SleepPolicy } from '#libs/contract/sleep';
import type { SnapshotPolicy } from '#libs/contract/snapshots';
import type { TemplateSpec } from '#libs/contract/templates';
import { addOnStatuses, type AddOnState } from './add-ons.ts';
import type { Condition, Conditions } from './conditions.ts';
import type { ExclusiveOperation, OperationRecord } from './operation.ts';
import type { Release } from './release.ts';

/** What the super cluster has allocated to a virtual cluster. It never changes. */
export type ClusterNetwork = { serviceCidr: string; apiIp: string; dnsIp: string };

export type SleepOrder = Pick<SleepPolicy, 'stopWorkloads' | 'force'>;

/** What a cluster's users can change at any time. */
export interface ClusterSettings {
  description: string;
  labels: Record<string, string>;
  quota: Amounts;
  /** Empty for that of its template, or the default. */
  sleepPolicy: Partial<SleepPolicy>;
  snapshotPolicy: SnapshotPolicy | null;
  expiresAt: Date | null;
  deletionProtection: boolean;
  /** The paths of the fields that the last apply gave. */
  applied: string[];
}

/** What is chosen when a cluster is created. */
export interface ClusterIdentity {
  name: string;
  /** Null while it is in the pool. */
  tenantId: string | null;
  templateName: string | null;
  /** The namespace of the VirtualCluster that it is made from. */
  owner: string | null;
  nodeView: NodeView;
  highAvailability: boolean;
  /** Empty if that is not known. */
  fromSnapshot: string | null;
}

/** Requests write this. */
export interface DesiredState extends ClusterIdentity, ClusterSettings {
  sleep: SleepOrder | null;
  deletedAt: Date | null;
}

/** The manager and the syncer write this. */
export interface ObservedState extends Release {
  /** Encrypted ClusterKeys. */
  keys: string;
  network: ClusterNetwork | null;
  /** Where the API server is reached. Null until it has come up. */
  endpoint: string | null;
  /** Rises whenever the cluster's clients must start again. What was observed under an earlier one is not recorded. */
  epoch: number;
  conditions: Conditions;
  certifiedUntil: Date | null;
  addOns: Record<string, AddOnState>;
  podsStoppedAt: Date | null;
  sleepObstacle: string | null;
  snapshotFailure: Condition<'SnapshotsReady'> | null;
  /** The times of each schedule up to these have been acted on. */
  scheduleCheckedAt: Date;
  snapshotCheckedAt: Date;
}

/** A cluster's row with what belongs to it, all as of one moment. */
export interface ClusterRecord extends DesiredState, ObservedState {
  id: string;
  createdAt: Date;
  tenant: { name: string; budget: Amounts } | null;
  template: { spec: TemplateSpec } | null;
  /** Those that are running, oldest first. */
  operations: OperationRecord[];
  /** The newest of the exclusive kinds, whether or not it has ended. */
  lastOperation: ExclusiveOperation | null;
}

/** All that is shown of a cluster. Its keys are most of its row. */
export type ClusterSummary = Omit<ClusterRecord, 'keys'>;

export function sleepPolicyOf({ sleepPolicy, template }: ClusterSummary): SleepPolicy {
  const isOwn = Object.keys(sleepPolicy).length > 0;
  return { ...DEFAULT_SLEEP_POLICY, ...(isOwn ? sleepPolicy : template?.spec.sleepPolicy) };
}

export const snapshotPolicyOf = ({ snapshotPolicy, template }: ClusterSummary): SnapshotPolicy | undefined =>
  snapshotPolicy ?? template?.spec.snapshotPolicy;

/** Those of its present launch, and a failure of its schedule of snapshots. */
export const conditionsOf = (record: ClusterSummary): Conditions =>
  record.snapshotFailure && snapshotPolicyOf(record)
    ? { ...record.conditions, SnapshotsReady: record.snapshotFailure }
    : record.conditions;

export const addOnsOf = ({ template, addOns }: ClusterSummary): AddOnStatus[] =>
  addOnStatuses(template?.spec.addOns ?? [], addOns);

export const exclusiveOperationOf = ({ lastOperation }: ClusterSummary): ExclusiveOperation | undefined =>
  lastOperation?.state === 'Running' ? lastOperation : undefined;

/** Snapshots go first: they were asked for before an exclusive operation, and need not wait for a sleep. */
export const nextOperationOf = ({ operations }: ClusterSummary): OperationRecord | undefined =>
  operations.find(({ kind }) => kind === 'snapshot') ?? operations[0];

/** The release that it runs, or is being upgraded to. */
export const wantedReleaseOf = (record: ClusterSummary): Release =>
  exclusiveOperationOf(record)?.input.target ?? record;

export const isExpired = ({ expiresAt, deletionProtection }: ClusterSummary, now: number): boolean =>
  !deletionProtection && expiresAt !== null && expiresAt.getTime() <= now;
