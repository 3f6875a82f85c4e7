import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { layoutOf } from '#apps/cli/local-instance';
import type { PodSettings } from '#libs/control-plane/kubernetes/pod-settings';
import { openDatabase, type Database } from '#libs/db/database';
import { digest } from '#libs/domain/names';
import type { Policy } from '#libs/domain/policy';
import type { AddressBlock } from '#libs/embedded/address-block';
import { NO_NODE } from '#libs/embedded/no-node';
import { HELPER_IMAGE } from '#libs/embedded/node/images';
import { startPostgres } from '#libs/embedded/postgres';
import { startSuperCluster } from '#libs/embedded/super-cluster';
import { KubeClient } from '#libs/kube/client';
import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { type MachineShare, openMachineShare } from '#libs/runtime/machine-share';
import { requireOwnClusters, requireSameSuperCluster } from '../installation.ts';
import { readPodSettings, readPolicy, withSurroundings } from '../settings/policy-file.ts';
import type { UpOptions } from './command.ts';
import { lockDataDir, masterKeyFor, requireSameInstallation } from './data-dir.ts';
import { preflight, type SuperCluster } from './preflight.ts';

/** What the product's own services stand on. */
export interface Foundations {
  database: Database;
  superCluster: SuperCluster & {
    helperImage?: string;
    description: string;
    kubeconfig: string;
    block?: AddressBlock;
    lost?: Promise<void>;
  };
  policy: Policy;
  pods: PodSettings;
  machineShare?: MachineShare;
}

async function startMachineShare(
  dataDir: string,
  log: Logger,
  cleanUp: AsyncDisposableStack,
): Promise<MachineShare | undefined> {
  if (process.getuid?.() !== 0) return undefined;
  try {
    const share = await openMachineShare(`vcm-${digest(dataDir)}`);
    cleanUp.use(share.cgroup);
    return share;
  } catch (error) {
    log.warn({ cause: describeError(error) }, 'Cannot make cgroups, so control planes have no limits');
    return undefined;
  }
}

/** On the embedded node, where nothing else stands between one pod and the machine. */
function withDefaultLimits(policy: Policy, share: MachineShare | undefined): Policy {
  const memory = share && `${Math.floor(share.memoryBytes / 2 ** 21)}Mi`;
  return {
    ...policy,
    defaultLimits: { ...(memory && { memory }), 'ephemeral-storage': '10Gi', ...policy.defaultLimits },
  };
}

async function startDatabase(dataDir: string, log: Logger, cleanUp: AsyncDisposableStack): Promise<Database> {
  const masterKey = await masterKeyFor(dataDir);
  const url = process.env.DATABASE_URL || cleanUp.use(await startPostgres(layoutOf(dataDir).postgres, log)).url;
  const database = cleanUp.use(await openDatabase(url, masterKey, log));
  await requireSameInstallation(dataDir, database);

  return database;
}

async function startEmbedded(
  dataDir: string,
  share: MachineShare | undefined,
  log: Logger,
  cleanUp: AsyncDisposableStack,
): Promise<Foundations['superCluster']> {
  const embedded = cleanUp.use(await startSuperCluster(layoutOf(dataDir).superCluster, log, share));
  const description = embedded.hasNode ? `embedded, with the kubeconfig ${embedded.kubeconfigPath}` : NO_NODE;
  const { connection, hostIp, kubeconfigPath: kubeconfig, block, lost } = embedded;
  return { connection, hostIp, kubeconfig, block, lost, helperImage: HELPER_IMAGE, description };
}

export async function startFoundations(
  options: UpOptions,
  log: Logger,
  cleanUp: AsyncDisposableStack,
): Promise<Foundations> {
  const { dataDir } = options;
  // A second start with the same flags is told of the first, not of its ports. And bad settings make no directory.
  const isNew = !existsSync(dataDir);
  if (!isNew) cleanUp.use(await lockDataDir(dataDir));
  const policy = await readPolicy(options.policy);
  const pods = await readPodSettings(options.controlPlane);
  const external = await preflight(options);
  if (isNew) cleanUp.use(await lockDataDir(dataDir));
  const database = await startDatabase(dataDir, log, cleanUp);
  // Before a new embedded one is built for nothing.
  if (!external && !existsSync(layoutOf(dataDir).superCluster)) await requireSameSuperCluster(database, null);
  const machineShare = await startMachineShare(dataDir, log, cleanUp);
  const superCluster = external
    ? {
        ...external,
        kubeconfig: resolve(options.superKubeconfig ?? ''),
        description: (await external.connection()).server,
      }
    : await startEmbedded(dataDir, machineShare, log, cleanUp);
  await using client = new KubeClient(superCluster.connection);
  await requireOwnClusters(database, client, options.driver);
  const servers = [(await superCluster.connection()).server, process.env.DATABASE_URL ?? ''];
  const bounded = external ? policy : withDefaultLimits(policy, machineShare);
  return {
    database,
    superCluster,
    pods,
    machineShare,
    policy: await withSurroundings(bounded, servers, superCluster.block),
  };
}
