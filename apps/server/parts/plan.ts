import type { RunningSyncer } from '#apps/syncer/start-syncer';
import type { Driver } from '#libs/control-plane/driver';
import type { SystemObjects } from '#libs/control-plane/system-objects';
import type { Policy } from '#libs/domain/policy';
import type { Connection, ConnectionSource } from '#libs/kube/connection';
import type { Shares } from '#libs/leases/shares';
import type { KeyPair } from '#libs/pki/certificates';
import type { Drain } from '#libs/runtime/drain';

interface InSuperCluster {
  superConnection: Connection | ConnectionSource;
  shares: Shares;
}

export interface SyncerPlan extends InSuperCluster {
  agentHost: string;
  /** 0 for any free one. */
  agentPort: number;
  helperImage: string;
  policy: Policy;
}

export interface ManagerPlan extends InSuperCluster {
  gatewayUrl: string;
  driver: 'process' | 'kubernetes';
  /** It is given the syncer of this process, if there is one. */
  openDriver: (system: SystemObjects, syncer?: RunningSyncer) => Promise<Driver>;
  /** Where the records of the database go. Without it, vcm makes a namespace. */
  namespace?: string;
  /** Runs once the database is known to be the present one. */
  ensureAdministrator: () => Promise<void>;
  /** Of `vcm up`. Snapshots are kept there by default. */
  dataDir?: string;
  /** The REST API's certificate, as it is now. Without it, the API speaks plain HTTP. */
  identity?: () => Promise<KeyPair>;
  followsCustomResources: boolean;
  /** The names of the live workers of each kind. */
  workers: () => Promise<Record<string, string[]>>;
}

/** The parts that a process runs, and all in which `vcm up` and `vcm serve` differ. */
export interface Plan {
  syncer?: SyncerPlan;
  gateway?: { url: string };
  /** With the REST API. */
  manager?: ManagerPlan;
  needsIsolationProbe: boolean;
  drain?: Drain;
}
