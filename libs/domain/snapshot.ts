import type { Snapshot } from '#libs/contract/snapshots';
import type { AddOnState } from './add-ons.ts';
import type { Release } from './release.ts';

/** What a restore needs to know of the cluster as it was. */
export type Origin = Release & { templateName: string | null; addOns: Record<string, AddOnState> };

export type SnapshotReason = Snapshot['reason'];

export interface SnapshotRecord {
  id: string;
  tenantId: string;
  clusterId: string;
  clusterName: string;
  reason: SnapshotReason;
  state: Snapshot['state'];
  message: string | null;
  origin: Origin;
  /** Where its file is, from the moment that writing begins. */
  store: string | null;
  checksum: string | null;
  bytes: number | null;
  objects: number | null;
  createdAt: Date;
  expiresAt: Date | null;
}
