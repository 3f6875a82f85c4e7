import type { AuditTrail } from '#libs/db/audit-trail';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { Database } from '#libs/db/database';
import type { SnapshotReason } from '#libs/domain/snapshot';
import type { Shares } from '#libs/leases/shares';
import type { Clock } from '#libs/runtime/clock';
import type { Logger } from '#libs/runtime/logger';
import type { Infrastructure } from './infrastructure.ts';
import type { Slots } from './slots.ts';

/** What every part of the manager works with. */
export interface ManagerContext {
  database: Database;
  directory: ClusterDirectory;
  /** Its keys are the ids of clusters, and the names of periodic tasks. */
  shares: Shares;
  clock: Clock;
  /** Has a cluster reconciled again. Any change of its record does so too. */
  revisit: (id: string, afterMs?: number) => void;
  /** Aborted when the manager stops. */
  signal: AbortSignal;
  log: Logger;
}

/** What the lifecycle and the steps of operations work with. */
export interface Context extends ManagerContext {
  infrastructure: Infrastructure;
  audit: Pick<AuditTrail, 'record'>;
  /** For the snapshots of sleeping clusters, each of which starts an etcd. */
  snapshotSlots: Slots;
  onSnapshotFailure: (reason: SnapshotReason) => void;
}

/** Who asks, when a schedule or a time limit does. */
export const VCM = { by: 'vcm' };

/** To be called after work that took time, and before its outcome is recorded. */
export function requireStillOurs({ signal, shares }: ManagerContext): void {
  signal.throwIfAborted();
  shares.requireLease();
}
