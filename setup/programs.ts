// This folder runs before anything is installed or built, so it imports no package and has only syntax that Node strips.
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** A package of conda-forge, which is installed in a directory of its own. */
export interface ProgramSet {
  name: string;
  version: string;
}

const programSet = (name: string, version: string): ProgramSet => ({ name, version });

/** The releases that a virtual cluster can run, by minor release. */
export const KUBERNETES_RELEASES = { 1.32: '1.32.3', 1.33: '1.33.4', 1.34: '1.34.3' };
export const DEFAULT_RELEASE = KUBERNETES_RELEASES['1.34'];

export const kubernetesServer = (release: string): ProgramSet => programSet('kubernetes-server', release);

export const KUBERNETES_NODE = programSet('kubernetes-node', DEFAULT_RELEASE);
export const KUBECTL = programSet('kubernetes-client', DEFAULT_RELEASE);
export const ETCD = programSet('etcd', '3.4.16');
export const COREDNS = programSet('coredns', '1.8.4');
export const POSTGRES = programSet('postgresql', '18.6');
export const HELM = programSet('kubernetes-helm', '4.2.0');

export const SEAWEEDFS = programSet('seaweedfs', '4.18');
export const COMPOSE = programSet('docker-compose', '5.5.1');
export const PROMETHEUS = programSet('prometheus', '2.34.0');

export const CACHE_DIR = resolve(
  process.env.VCM_CACHE_DIR || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'vcm'),
);

export const prefixOf = ({ name, version }: ProgramSet): string => join(CACHE_DIR, `${name}-${version}`);

export const programPath = (set: ProgramSet, program = ''): string => join(prefixOf(set), 'bin', program);
