import type { ClusterRecord, SleepOrder } from '#libs/domain/cluster';
import type { Release } from '#libs/domain/release';
import type { SnapshotRecord } from '#libs/domain/snapshot';
import type { Summary } from '#libs/snapshot/format';

/** A cluster's etcd does not come up. */
export class NoEtcd extends Error {}

/** All that the lifecycle does outside Postgres. Each of these may be cut off at any point, and repeated. */
export interface Infrastructure {
  /** Throws if a release cannot be had. */
  prepare: (release: Release) => Promise<void>;
  /**
   * Makes the control plane run as the record says, and records its endpoint and its readiness. Throws if it is not
   * ready, and resolves to what is wrong with a replica that it can do without.
   */
  provision: (record: ClusterRecord) => Promise<Error | undefined>;
  stop: (id: string) => Promise<void>;
  /** Stops the control plane, and removes all that it stored. */
  destroy: (id: string) => Promise<void>;
  /** For a cluster that is no longer this manager's. */
  forget: (id: string) => Promise<void>;

  obstacleToSleep: (record: ClusterRecord, order: SleepOrder) => Promise<string | undefined>;
  /** Resolves to whether the cluster's pods are gone. */
  stopPods: (record: ClusterRecord) => Promise<boolean>;
  /** Gives token Secrets the present keys. Resolves to the names of those that could not be changed. */
  reissueTokens: (record: ClusterRecord) => Promise<string[]>;

  /** Where new snapshots go. */
  snapshotStore: string;
  /** With `etcdAlone`, no API server runs meanwhile. */
  writeSnapshot: (record: ClusterRecord, snapshot: SnapshotRecord, options: { etcdAlone: boolean }) => Promise<Summary>;
  /** Replaces all that etcd holds, and resolves to the key of its Secrets. Throws Damaged if that can never succeed. */
  loadSnapshot: (record: ClusterRecord, snapshot: SnapshotRecord) => Promise<string>;
  removeSnapshot: (snapshot: SnapshotRecord) => Promise<void>;
  /** Whether the etcd is another than the one that the cluster's pods and volumes belong to. */
  hasLostData: (record: ClusterRecord) => Promise<boolean>;

  /** Whose the cluster is according to the super cluster. */
  claimOn: (record: ClusterRecord) => Promise<{ tenantId: string; name: string } | undefined>;
  /** Resolves to whether all that the cluster had in the super cluster is gone, but for the volumes that it retains. */
  removeFromSuperCluster: (record: ClusterRecord) => Promise<boolean>;
  /** Resolves once the super cluster has a record of every change so far, and the database is known to be the present one. */
  saveCheckpoint: () => Promise<void>;
}
