// Topics that need no more than a running cluster share one. Run a single topic with `-t`, as in `-t "^metrics"`.
import { afterAll, beforeAll, describe, test } from '@jest/globals';
import { Instance } from '../support/instance.ts';
import { testAccess } from './one-cluster/access.ts';
import { testClients } from './one-cluster/clients.ts';
import { testFidelity } from './one-cluster/fidelity.ts';
import { beginSlowRestart, expectLastCrashKept } from './one-cluster/last-crash.ts';
import { testMetrics } from './one-cluster/metrics.ts';
import { DNS_FLAG, testNetwork } from './one-cluster/network.ts';
import { testWorkloads } from './one-cluster/workloads.ts';

const rig = { vcm: new Instance({ flags: [DNS_FLAG] }) };

beforeAll(async () => {
  await (await rig.vcm.start()).loadToolbox();
  rig.dev = await rig.vcm.createCluster('team', 'dev');
  await beginSlowRestart(rig);
});
afterAll(() => rig.vcm.dispose());

describe.each([
  ['access', testAccess],
  ['network', testNetwork],
  ['clients', testClients],
  ['fidelity', testFidelity],
  ['metrics', testMetrics],
  ['workloads', testWorkloads],
])('%s', (_topic, addTests) => {
  // Each topic begins without pods, and without events that it could take for its own.
  beforeAll(async () => {
    await rig.dev.run('delete hpa,deployments,jobs,pods --all --all-namespaces');
    await rig.dev.run('delete --raw /api/v1/namespaces/default/events');
  });
  addTests(rig);
});

test('the embedded node keeps the last crash of a container that is slow to start again', () =>
  expectLastCrashKept(rig));
