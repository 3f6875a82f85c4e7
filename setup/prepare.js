import { delimiter, dirname } from 'node:path';
import { build } from './build.js';
import { announce, SetupError } from './commands.js';
import { installPrograms } from './install-programs.js';
import * as programs from './programs.js';
import { installSystemPackages, NODE_PACKAGES, TEST_PACKAGES } from './system-packages.js';

export const isRoot = process.getuid?.() === 0;

const hasRecentNode = Number.parseInt(process.versions.node) >= 24;

/** The Node that the server, the tests and the benchmark run on. */
export const NODE_PATH = hasRecentNode ? process.execPath : programs.programPath(programs.NODE, 'node');

/** @type {(needs: { node: boolean, tests: boolean }) => Promise<void>} */
const installForServer = async ({ node, tests }) => {
  if (process.platform !== 'linux') throw new SetupError('The server runs on Linux only.');
  await installPrograms([
    programs.POSTGRES,
    programs.ETCD,
    programs.COREDNS,
    programs.KUBECTL,
    programs.HELM,
    ...Object.values(programs.KUBERNETES_RELEASES).map(programs.kubernetesServer),
    ...(isRoot && node ? [programs.KUBERNETES_NODE] : []),
    ...(tests ? [programs.SEAWEEDFS, programs.COMPOSE, programs.PROMETHEUS] : []),
  ]);
  if (isRoot) installSystemPackages({ ...(node && NODE_PACKAGES), ...(tests && TEST_PACKAGES) });
};

/** @type {(needs?: Parameters<typeof installForServer>[0]) => Promise<void>} */
const install = async (needs) => {
  if (needs) await installForServer(needs);
  if (!hasRecentNode) await installPrograms([programs.NODE]);
  if (!hasRecentNode) process.env.PATH = dirname(NODE_PATH) + delimiter + process.env.PATH;
  build();
};

/**
 * Installs and builds whatever is missing, or ends the process with the reason. Without `needs`, it only builds.
 * @type {typeof install}
 */
export const prepare = (needs) =>
  install(needs).catch((/** @type {unknown} */ error) => {
    if (!(error instanceof SetupError)) throw error;
    announce(error.message);
    process.exit(1);
  });
