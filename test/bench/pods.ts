import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '#libs/runtime/until';
import { writesSince, writesTo } from '../support/writes.ts';
import { cpuMs, IDLE_MS, median, note, privateMiB, quantile, report, timed } from './measure.ts';
import { writePlot } from './plot.ts';
import { PodTimer } from './pod-timer.ts';
import { createClusters, withRig } from './rig.ts';

const BURST = 1000;

async function tenantOf(vcm, name = 'team') {
  const cluster = await vcm.createCluster(name, 'dev');
  await vcm.poolIsFull();
  await sleep(3000);
  return cluster;
}

const perPod = (writes) =>
  Object.entries(writes)
    .filter(([, count]) => count > BURST / 10)
    .map(([name, count]) => `${(count / BURST).toFixed(1)} ${name}`)
    .join(', ');

function measurePlain() {
  return withRig(async ({ plain }) => {
    await using timer = await PodTimer.open(plain);
    return { plainMs: median(await timer.serial(50)), plainRate: await timer.burst(BURST) };
  });
}

function measureTenant() {
  return withRig(async ({ vcm, plain }) => {
    const tenant = await tenantOf(vcm);
    await using timer = await PodTimer.open(tenant);
    const oneMs = median(await timer.serial(50));
    const [inTenant, inSuper] = [await writesTo(tenant), await writesTo(plain)];
    const cpuBefore = cpuMs(vcm.child.pid);
    const rate = await timer.burst(BURST);
    await sleep(5000);
    const cpu = (cpuMs(vcm.child.pid) - cpuBefore) / BURST;
    const writes = [writesSince(inTenant, await writesTo(tenant)), writesSince(inSuper, await writesTo(plain))];
    return { oneMs, rate, cpu, writes };
  });
}

/** One round differs from the next by a fifth, so each figure is the median of three. */
export async function pods() {
  const rounds = [];
  while (rounds.length < 3) rounds.push({ ...(await measurePlain()), ...(await measureTenant()) });
  const of = (figure) => median(rounds.map((round) => round[figure]));
  report('One pod, create to Ready, median', of('oneMs'), 'ms', ['plain', of('plainMs')]);
  report('Burst of 1,000 pods', of('rate'), 'pods/s', ['plain', of('plainRate')]);
  report('CPU of the vcm process for each pod', of('cpu'), 'ms');
  note(`Writes for each pod in the virtual cluster: ${perPod(rounds[0].writes[0])}`);
  note(`Writes for each pod in the super cluster: ${perPod(rounds[0].writes[1])}`);
}

export function fairness() {
  return withRig(async ({ vcm }) => {
    await using greedy = await PodTimer.open(await tenantOf(vcm, 'greedy'));
    await using quiet = await PodTimer.open(await tenantOf(vcm, 'quiet'));
    const alone = quantile(await quiet.serial(50), 0.99);
    let isBursting = true;
    const burst = greedy.burst(2000).finally(() => (isBursting = false));
    const [beside] = await Promise.all([quiet.serial(Infinity, () => isBursting), burst]);
    report("A quiet tenant's pod beside a burst of 2,000, p99", quantile(beside, 0.99), 'ms', ['alone', alone]);
  });
}

async function queueIsEmpty(vcm) {
  const depths = [...(await vcm.call('GET', '/metrics')).matchAll(/^vcm_sync_queue_depth\S+ (\d+)/gm)];
  return depths.every(([, depth]) => depth === '0');
}

export function restart() {
  return withRig(async ({ vcm, plain }) => {
    const clusters = await createClusters(vcm, 20);
    const restartAll = async () => {
      await vcm.stop('SIGKILL');
      return timed(async () => {
        await vcm.start();
        for (const { path } of clusters) await vcm.call('GET', `${path}?wait=600`);
        await until('the queue', () => queueIsEmpty(vcm), { timeoutMs: 600_000, intervalMs: 250 });
      });
    };
    const emptyMs = await restartAll();
    await sleep(IDLE_MS);
    const memoryBefore = privateMiB(vcm.child.pid);
    for (const cluster of clusters) {
      await using timer = await PodTimer.open(cluster);
      await timer.burst(499);
    }
    await sleep(2 * IDLE_MS);
    report(
      'Memory of the vcm process for each of 10,000 pods',
      ((privateMiB(vcm.child.pid) - memoryBefore) * 1024) / 10_000,
      'KiB',
    );
    const before = await writesTo(plain);
    report('Restart of vcm and 20 control planes with 10,000 pods', (await restartAll()) / 1000, 's', [
      'without pods',
      emptyMs / 1000,
    ]);
    report('CPU of the vcm process in that restart', cpuMs(vcm.child.pid) / 1000, 's');
    note(`Writes to the super cluster in that restart: ${JSON.stringify(writesSince(before, await writesTo(plain)))}`);
  });
}

export async function load() {
  const curve = async (kubectl) => {
    await using timer = await PodTimer.open(kubectl);
    const points = [];
    for (const rate of [5, 10, 20, 40, 60, 80, 120]) points.push([rate, median(await timer.steady(rate, 5))]);
    return points;
  };
  const plainCurve = await withRig(({ plain }) => curve(plain));
  await writePlot('docs/latency.svg', {
    'Plain cluster': plainCurve,
    vcm: await withRig(async ({ vcm }) => curve(await tenantOf(vcm))),
  });
  note('Latency against load is plotted in docs/latency.svg');
}
