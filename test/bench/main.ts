import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Instance } from '../support/instance.ts';
import { processesIn } from '../support/processes.ts';
import { median, privateMiB, repeated, report } from './measure.ts';
import { measureStock } from './stock.ts';

const IDLE_MS = 20_000;
const CLUSTERS = 3;

const vcm = await new Instance().start();
try {
  console.log('| Measure | vcm | Baseline in the same run | Ratio |\n| --- | --- | --- | --- |');
  const stock = await measureStock(IDLE_MS);
  const creates = await repeated(CLUSTERS, (index) => vcm.createCluster('bench', `c${index}`));
  report('Create to usable', median(creates), 'ms', ['stock', stock.usableMs]);
  await sleep(IDLE_MS);
  const pids = processesIn(join(vcm.dataDir, 'clusters')).map(({ pid }) => pid);
  report('Idle memory of a cluster', privateMiB(...pids) / CLUSTERS, 'MiB', ['stock', stock.memoryMiB]);
  const read = async (path) => median(await repeated(500, () => vcm.call('GET', path)));
  report('REST read, median', await read('/v1/tenants/bench/clusters/c0'), 'ms', ['/healthz', await read('/healthz')]);
} finally {
  await vcm.dispose();
}
