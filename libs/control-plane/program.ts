import { isIPv6 } from 'node:net';
import type { ProgramName } from '#libs/contract/logs';
import { trustedBy, type Authority, type KeyPair } from '#libs/pki/certificates';
import { renderKubeconfig } from '#libs/pki/kubeconfig';
import type { ClusterKeys } from '#libs/pki/cluster-keys';

export type { ProgramName };

/** The members of an etcd that is on the network, by the names of their pods. */
export interface EtcdRing {
  members: string[];
  authority: Authority;
}

export type Flags = Record<string, string | number | boolean | string[]>;

/** One program of a control plane. All of them run in one directory, to which file names are relative. */
export interface Program {
  name: ProgramName | 'kube-scheduler';
  flags: Flags;
  files: Record<string, string>;
  env?: Record<string, string>;
}

/** What any control plane is made from, the embedded super cluster's too. */
export interface Plane {
  release: string;
  /** The registry or the directory of Kubernetes' programs, if not the usual. */
  source?: string | null;
  keys: ClusterKeys;
  serviceCidr: string;
  /** The address of the `kubernetes` Service. */
  apiIp: string;
  /** Where the programs listen, and find each other. */
  host: string;
  /** In a pod, they listen at its own address too. */
  listensEverywhere?: boolean;
  /** Without it, etcd is on a Unix socket. */
  etcdRing?: EtcdRing;
  etcdSize: number;
  /** An etcd that has overshot its quota refuses even deletes. With this it takes them, and its alarm still bars the rest. */
  hasHeadroom?: boolean;
  apiPort: number;
}

export const hostAndPort = (host: string, port: number): string => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

export const endpointOf = ({ host, apiPort }: Plane): string => `https://${hostAndPort(host, apiPort)}`;

export const argumentsOf = (flags: Flags): string[] =>
  Object.entries(flags).map(([name, value]) => `--${name}=${String(value)}`);

export const pemFiles = (name: string, { cert, key }: KeyPair): Record<string, string> => ({
  [`${name}.crt`]: cert,
  [`${name}.key`]: key,
});

export const KUBECONFIG_CONTEXT = 'vcm';

export const kubeconfigOf = (plane: Plane, user: KeyPair): string =>
  renderKubeconfig({ name: KUBECONFIG_CONTEXT, server: endpointOf(plane), ca: trustedBy(plane.keys.ca), user });

export function extended(program: Program, { flags, files, env }: Partial<Program>): Program {
  return {
    name: program.name,
    flags: { ...program.flags, ...flags },
    files: { ...program.files, ...files },
    env: { ...program.env, ...env },
  };
}
