// This folder runs before anything is installed or built, on Node 20, so it is JavaScript with checked JSDoc types.
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/**
 * A package of conda-forge, which is installed in a directory of its own.
 * @typedef {{ name: string, version: string }} ProgramSet
 */

/** @type {(name: string, version: string) => ProgramSet} */
const programSet = (name, version) => ({ name, version });

/** The releases that a virtual cluster can run, by minor release. */
export const KUBERNETES_RELEASES = { 1.32: '1.32.3', 1.33: '1.33.4', 1.34: '1.34.3' };
export const DEFAULT_RELEASE = KUBERNETES_RELEASES['1.34'];

/** @type {(release: string) => ProgramSet} */
export const kubernetesServer = (release) => programSet('kubernetes-server', release);

export const KUBERNETES_NODE = programSet('kubernetes-node', DEFAULT_RELEASE);
export const KUBECTL = programSet('kubernetes-client', DEFAULT_RELEASE);
export const ETCD = programSet('etcd', '3.4.16');
export const COREDNS = programSet('coredns', '1.8.4');
export const POSTGRES = programSet('postgresql', '18.6');
export const NODE = programSet('nodejs', '24.16.0');
export const HELM = programSet('kubernetes-helm', '4.2.0');

export const SEAWEEDFS = programSet('seaweedfs', '4.18');
export const COMPOSE = programSet('docker-compose', '5.5.1');
export const PROMETHEUS = programSet('prometheus', '2.34.0');

export const CACHE_DIR = resolve(
  process.env.VCM_CACHE_DIR || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'vcm'),
);

/** @type {(set: ProgramSet) => string} */
export const prefixOf = ({ name, version }) => join(CACHE_DIR, `${name}-${version}`);

/** @type {(set: ProgramSet, program?: string) => string} */
export const programPath = (set, program = '') => join(prefixOf(set), 'bin', program);
