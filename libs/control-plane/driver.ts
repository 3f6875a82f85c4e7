import { isDeepStrictEqual } from 'node:util';
import type { LogQuery } from '#libs/contract/logs';
import type { Service } from '#libs/kube/objects';
import { isDueForRenewal } from '#libs/pki/certificates';
import type { SystemService } from '#libs/translate/service';
import type { EtcdClient } from './etcd/client.ts';
import type { VirtualPlane } from './virtual-cluster.ts';

export interface ClusterSpec extends Pick<
  VirtualPlane,
  'id' | 'release' | 'source' | 'hasHeadroom' | 'keys' | 'serviceCidr' | 'apiIp'
> {
  highAvailability: boolean;
  /** Runs etcd alone. The plane is then ready once no API server is left. */
  storageOnly?: boolean;
}

/** Why a control plane is not ready. With the reason `Degraded`, its API server is. */
export class NotReady extends Error {
  constructor(
    readonly reason: 'Degraded' | 'Crashing' | 'NoImage' | 'NoVolume' | 'NoRoom',
    message: string | undefined,
  ) {
    super(message);
  }
}

/** One launch of a virtual cluster's programs. */
export interface ControlPlane {
  endpoint: string;
  /** When the API server's certificate ends. */
  certifiedUntil: Date;
  /** The quota of its etcd, in bytes. */
  etcdSize: number;
  isServing: () => Promise<boolean>;
  /** Throws the reason unless it is ready. Resolves to what is wrong with a replica that it can do without. */
  requireReady: () => Promise<Error | undefined>;
  /** One client for each member. */
  connectToEtcd: () => Promise<EtcdClient[]>;
}

/** A way to run control planes. */
export interface Driver {
  /** How many starts are worth having under way at a time. */
  startsAtOnce: number;
  /** How one of a cluster's own Services in the super cluster finds the control plane. */
  routing: (service: SystemService, highAvailability: boolean) => Service['spec'];
  /** Makes the programs run as `spec` says. It changes nothing, and calls nobody, if they do and their certificates are young. */
  run: (spec: ClusterSpec) => Promise<ControlPlane>;
  /** Throws if a release cannot be had. */
  prepare: (release: Pick<ClusterSpec, 'release' | 'source'>) => Promise<void>;
  isRunning: (id: string) => boolean;
  /** Undefined if there is no such log. */
  logs: (id: string, query: LogQuery) => Promise<string | undefined>;
  stop: (id: string) => Promise<void>;
  /** Stops the cluster and removes all that it stored. */
  destroy: (id: string) => Promise<void>;
  /** For a cluster that is no longer this process's business. What runs outside the process is left running. */
  forget: (id: string) => Promise<void>;
  close: () => Promise<void>;
}

/** Whether a launch from `before` may go on, now that `spec` is wanted. */
export const stillServes = (before: ClusterSpec, { certifiedUntil }: ControlPlane, spec: ClusterSpec): boolean =>
  isDeepStrictEqual(before, spec) && !isDueForRenewal(certifiedUntil, spec.keys.ca);
