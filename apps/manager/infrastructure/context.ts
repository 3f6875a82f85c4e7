import type { LimitFunction } from 'p-limit';
import type { Driver } from '#libs/control-plane/driver';
import type { SystemObjects } from '#libs/control-plane/system-objects';
import type { ClusterRecord } from '#libs/domain/cluster';
import type { Owner } from '#libs/domain/ownership';
import type { KubeClient } from '#libs/kube/client';
import type { Checkpoints } from '#libs/recovery/checkpoints';
import type { SnapshotStores } from '#libs/snapshot/stores/open';
import type { LeftVolumes } from '#libs/tenant/left-volumes';
import type { ManagerContext } from '../lifecycle/context.ts';

/** What control planes run on, and what they store in. */
export interface Platform {
  driver: Driver;
  /** The super cluster. */
  host: KubeClient;
  system: SystemObjects;
  stores: SnapshotStores;
  checkpoints: Checkpoints;
  leftVolumes: LeftVolumes;
  /** The life of the certificates that control planes keep in files. */
  certificateMs: number;
}

export interface Context extends ManagerContext, Platform {
  /** Lets only so many starts be under way at a time. */
  starts: LimitFunction;
  /** By cluster, the share of its quota that its etcd holds. */
  etcdFullness: Map<string, number>;
}

export const ownerOf = ({ database }: Context, { id }: ClusterRecord): Owner => ({
  installationId: database.installation.id,
  clusterId: id,
});
