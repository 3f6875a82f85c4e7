import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PODS } from '#libs/kube/resources';
import { processesIn } from '../support/processes.ts';
import { cpuMs, IDLE_MS, median, note, privateMiB, report, timed } from './measure.ts';
import { createClusters, setPoolSize, withRig } from './rig.ts';
import { measureStock } from './stock.ts';

const RUNS = 5;

const controlPlanes = (vcm) => processesIn(join(vcm.dataDir, 'clusters')).map(({ pid }) => pid);
const putToSleep = (vcm, { path }) => vcm.call('POST', `${path}/sleep?wait=120`);

/** The time of one call through the gateway, on a new connection. */
async function timeOfCall(cluster) {
  const client = await cluster.client();
  return timed(() => client.list(PODS, { namespace: 'default' })).finally(() => client.close());
}

async function medianOf(before, measure) {
  const times = [];
  for (let run = 0; run < RUNS; run++) {
    await before(run);
    await sleep(2000);
    times.push(await measure(run));
  }
  return median(times);
}

export function lifeCycle() {
  return withRig(async ({ vcm }) => {
    const stock = await measureStock(IDLE_MS);
    const clusters = [];
    const create = async () => {
      const createMs = await timed(async () => clusters.push(await vcm.createCluster('team', `c${clusters.length}`)));
      return createMs + (await timeOfCall(clusters.at(-1)));
    };
    const memoryBefore = privateMiB(vcm.child.pid);
    report('Create to usable with kubeconfig, from the pool', await medianOf(() => vcm.poolIsFull(), create), 'ms', [
      'stock',
      stock.usableMs,
    ]);
    await vcm.poolIsFull();
    await setPoolSize(vcm, 0);
    report('The same with an empty pool', await medianOf(() => vcm.poolIsFull(0), create), 'ms', [
      'stock',
      stock.usableMs,
    ]);
    await sleep(IDLE_MS);
    const pids = [vcm.child.pid, ...controlPlanes(vcm)];
    const memory = (privateMiB(...pids) - memoryBefore) / clusters.length;
    report('Idle private memory of an awake cluster', memory, 'MiB', ['stock', stock.memoryMiB]);
    const cpuBefore = cpuMs(...pids);
    await sleep(10_000);
    report('Idle CPU of an awake cluster', (cpuMs(...pids) - cpuBefore) / 10 / clusters.length, 'millicores');
    const wakeMs = await medianOf(
      (run) => putToSleep(vcm, clusters[run]),
      (run) => timeOfCall(clusters[run]),
    );
    report('Wake, to the first answered call', wakeMs, 'ms', ['stock', stock.usableMs]);
  });
}

export function fleet() {
  return withRig(async ({ vcm }) => {
    await setPoolSize(vcm, 0);
    const asleep = [];
    const addSleepers = async (count) => {
      const addOne = async (number) => {
        const cluster = await vcm.createCluster(`asleep-${number}`, 'dev');
        await putToSleep(vcm, cluster);
        asleep.push(cluster);
      };
      while (asleep.length < count) await Promise.all([0, 1, 2, 3].map((offset) => addOne(asleep.length + offset)));
      await sleep(IDLE_MS);
      return privateMiB(vcm.child.pid);
    };
    const [with20, with200] = [await addSleepers(20), await addSleepers(200)];
    report('Memory of the vcm process for each cluster put to sleep', ((with200 - with20) * 1024) / 180, 'KiB');
    const awake = await createClusters(vcm, 50);
    await sleep(IDLE_MS);
    const times = [];
    for (const cluster of awake) times.push(await timeOfCall(cluster));
    report('Fleet of 50 awake and 200 asleep: memory', privateMiB(vcm.child.pid, ...controlPlanes(vcm)) / 1024, 'GiB');
    report('Slowest first call to an awake one', Math.max(...times), 'ms');
    const wakes = [];
    for (const cluster of asleep.filter((_each, index) => index % 20 === 0)) wakes.push(await timeOfCall(cluster));
    report('Slowest wake of every twentieth sleeping one', Math.max(...wakes), 'ms');
    const { items } = await vcm.call('GET', '/v1/clusters?limit=1000');
    note(
      `Phases in the fleet then: ${JSON.stringify(Object.entries(Object.groupBy(items, ({ phase }) => phase)).map(([phase, all]) => [phase, all.length]))}`,
    );
  });
}
