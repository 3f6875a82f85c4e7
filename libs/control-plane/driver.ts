import type { VirtualPlane } from './virtual-cluster.ts';

export type ClusterSpec = Pick<VirtualPlane, 'id' | 'release' | 'keys' | 'serviceCidr' | 'apiIp'>;

/** The API server is ready, but another program is down. */
export class Degraded extends Error {}

/** One launch of a virtual cluster's programs. */
export interface ControlPlane {
  endpoint: string;
  /** Where pods reach the API server and DNS. */
  address: { host: string; apiPort: number; dnsPort: number };
  isServing: () => Promise<boolean>;
  /** Resolves if the control plane is ready, and otherwise throws the reason. */
  requireReady: () => Promise<true>;
}

/** A way to run control planes. */
export interface Driver {
  /** `onFailure` hears when a program ends unasked. The driver starts it again. */
  launch: (spec: ClusterSpec, onFailure: (reason: string) => void) => Promise<ControlPlane>;
  running: (id: string) => ControlPlane | undefined;
  stop: (id: string) => Promise<void>;
  /** Stops the cluster and removes all that it stored. */
  destroy: (id: string) => Promise<void>;
  close: () => Promise<void>;
}
