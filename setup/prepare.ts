import { build } from './build.ts';
import { announce, SetupError } from './commands.ts';
import { installPrograms } from './install-programs.ts';
import * as programs from './programs.ts';
import { installSystemPackages, NODE_PACKAGES, TEST_PACKAGES } from './system-packages.ts';

export const isRoot = process.getuid?.() === 0;

interface Needs {
  /** The embedded Kubernetes node. */
  node: boolean;
  tests: boolean;
}

async function installForServer({ node, tests }: Needs): Promise<void> {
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
}

/** Installs and builds whatever is missing, or ends the process with the reason. Without `needs`, it only builds. */
export async function prepare(needs?: Needs): Promise<void> {
  try {
    if (needs) await installForServer(needs);
    build();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    announce(error.message);
    process.exit(1);
  }
}
