import type { LimitFunction } from 'p-limit';
import { Counter, type Registry } from 'prom-client';
import type { Driver } from '#libs/control-plane/driver';
import type { SystemObjects } from '#libs/control-plane/system-objects';
import type { AuditTrail } from '#libs/db/audit-trail';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { ClusterRecord } from '#libs/domain/cluster';
import type { Database } from '#libs/db/database';
import type { PendingSnapshots } from '#libs/db/snapshots';
import type { KubeClient } from '#libs/kube/client';
import type { Shares } from '#libs/leases/shares';
import type { Logger } from '#libs/runtime/logger';
import type { SnapshotStores } from '#libs/snapshot/stores/open';
import type { Owner } from '#libs/domain/ownership';
import { Checkpoints } from '#libs/recovery/checkpoints';
import { LeftVolumes } from '#libs/tenant/left-volumes';

export interface ReconcilerOptions {
  database: Database;
  directory: ClusterDirectory;
  driver: Driver;
  /** The super cluster. */
  host: KubeClient;
  system: SystemObjects;
  /** Keys are the ids of clusters. */
  shares: Shares;
  stores: SnapshotStores;
  pendingSnapshots: PendingSnapshots;
  checkpoints: Checkpoints;
  leftVolumes: LeftVolumes;
  /** The life of the certificates that control planes keep in files. */
  certificateMs: number;
  audit: AuditTrail;
  registry: Registry;
  log: Logger;
}

/** What the steps work with. */
export interface Context extends ReconcilerOptions {
  /** Has a cluster reconciled again. */
  revisit: (id: string, afterMs?: number) => void;
  /** Lets only so many starts be under way at a time. */
  starts: LimitFunction;
  metrics: { etcdFullness: Map<string, number>; snapshotFailures: Counter };
  /** Aborted when the reconciler stops. */
  signal: AbortSignal;
}

export const ownerOf = ({ database }: Context, { id }: ClusterRecord): Owner => ({
  installationId: database.installation.id,
  clusterId: id,
});
