import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { Database } from '#libs/db/database';
import type { ClusterNetwork } from '#libs/domain/cluster';
import type { Scope } from '#libs/domain/policy';
import type { KubeClient } from '#libs/kube/client';
import type { FairQueue } from '#libs/kube/fair-queue';
import type { KubeObject } from '#libs/kube/objects';
import type { Reflector } from '#libs/kube/reflector';
import type { Listener } from '#libs/kube/store';
import type { Shares } from '#libs/leases/shares';
import type { ClusterKeys } from '#libs/pki/cluster-keys';
import type { Logger } from '#libs/runtime/logger';
import type { Ledger } from '../budget/ledger.ts';
import type { CustomKinds } from '../custom/definitions.ts';
import type { PrivateImages } from '../kinds/pods/private-images.ts';
import type { ExternalRanges } from '../network/external-ranges.ts';
import type { PodRanges } from '../network/pod-ranges.ts';
import type { Copies } from './copies.ts';
import type { SyncMetrics } from './metrics.ts';
import type { SuperCluster } from './super-cluster.ts';
import type { Watch } from './watches.ts';

/** What all sessions share. */
export interface Syncer {
  database: Database;
  directory: ClusterDirectory;
  host: SuperCluster;
  ledger: Ledger;
  externalRanges: ExternalRanges;
  podRanges: PodRanges;
  /** Left out where the nodes check who may run an image. */
  privateImages?: PrivateImages;
  queue: FairQueue;
  shares: Shares;
  metrics: SyncMetrics;
  helperImage: string;
  log: Logger;
}

export interface VirtualCluster extends CustomKinds {
  scope: Scope;
  /** The minor release, such as 34. */
  minor: number;
  network: ClusterNetwork;
  keys: ClusterKeys;
  podsStoppedAt: Date | null;
  client: KubeClient;
}

/** What the kinds and the agent may use of the sync of one virtual cluster. */
export interface Session {
  readonly syncer: Syncer;
  readonly cluster: VirtualCluster;
  readonly tenant: KubeClient;
  readonly host: KubeClient;
  readonly scope: Scope;
  readonly log: Logger;
  /** Aborted when the session ends. */
  readonly signal: AbortSignal;
  readonly isSynced: boolean;
  /** The virtual cluster's objects. */
  watch: <T extends KubeObject>(watch: Watch<T>) => Reflector<T>;
  /** This cluster's objects in the super cluster. */
  copies: <T extends KubeObject>(watch: Watch<T>) => Copies<T>;
  /** The super cluster's own objects. */
  shared: <T extends KubeObject>(watch: Watch<T>, listener?: Listener<T>) => Reflector<T>;
  /** Reconciles a key at once, for work that depends on it. */
  converge: (kind: { name: string }, key: string) => Promise<void>;
}
