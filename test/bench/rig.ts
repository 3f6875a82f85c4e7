import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startPostgres } from '#libs/embedded/postgres';
import { startSuperCluster } from '#libs/embedded/super-cluster';
import { createLogger } from '#libs/runtime/logger';
import { Instance } from '../support/instance.ts';
import { Kubectl } from '../support/kubectl.ts';
import { ALLOW_SIMULATED, SimulatedNodes } from '../support/simulated-nodes.ts';

const NODES = 20;

/** Runs `measure` on a fresh super cluster with simulated nodes, a fresh Postgres, and a vcm with default settings. */
export async function withRig(measure, flags = []) {
  await using cleanUp = new AsyncDisposableStack();
  const dir = cleanUp.adopt(await mkdtemp(join(tmpdir(), 'vcm-bench-')), (made) => rm(made, { recursive: true }));
  const log = createLogger('error');
  const { url } = cleanUp.use(await startPostgres(join(dir, 'postgres'), log));
  const { kubeconfigPath } = cleanUp.use(await startSuperCluster(join(dir, 'super'), log));
  const plain = new Kubectl(kubeconfigPath);
  const vcm = new Instance({
    flags: [`--super-kubeconfig=${kubeconfigPath}`, '--allow-open-network', ...flags],
    policy: ALLOW_SIMULATED,
    keepsPool: true,
    env: { DATABASE_URL: url },
  });
  cleanUp.defer(() => vcm.dispose());
  await vcm.start();
  const nodes = cleanUp.adopt(new SimulatedNodes(await plain.client()), (made) => made.close());
  for (let number = 1; number <= NODES; number++) await nodes.add(`sim-${number}`);
  await vcm.poolIsFull();
  return await measure({ vcm, plain, databaseUrl: url });
}

/** Creates clusters one after the other, each for a tenant of its own. */
export async function createClusters(vcm, count, prefix = 'team') {
  const clusters = [];
  for (let number = 0; number < count; number++) clusters.push(await vcm.createCluster(`${prefix}-${number}`, 'dev'));
  return clusters;
}

export const setPoolSize = (vcm, poolSize) => vcm.call('PATCH', '/v1/versions/1.34', { poolSize });
