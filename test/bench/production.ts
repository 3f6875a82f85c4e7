import { setTimeout as sleep } from 'node:timers/promises';
import { PODS } from '#libs/kube/resources';
import { shardOf } from '#libs/leases/table';
import { until } from '#libs/runtime/until';
import { Chart } from '../support/chart.ts';
import { pod } from '../support/manifests.ts';
import { Platform } from '../support/platform.ts';
import { median, report, timed } from './measure.ts';
import { setPoolSize } from './rig.ts';
import { measureStock } from './stock.ts';

const RUNS = 3;

async function takeover(vcm, cluster) {
  const { id } = await vcm.call('GET', '/v1/tenants/team');
  const { pod: holder } = (await vcm.workers('syncer')).find(({ shards }) => shards.includes(shardOf(id)));
  const [tenant, host] = [await cluster.client(), await vcm.super.client()];
  // One that is killed would be restarted, and have its share back sooner.
  const pid = await vcm.platform.pidOf('vcm', holder, 'syncer');
  process.kill(pid, 'SIGSTOP');
  const ms = await timed(async () => {
    await tenant.create(PODS, pod('default/waiting'));
    await until('the copy', () => host.get(PODS, { namespace: cluster.superName(), name: 'waiting' }));
  });
  process.kill(pid, 'SIGCONT');
  await Promise.all([tenant.close(), host.close()]);
  return ms;
}

/** The `kubernetes` driver, as Helm installs it. */
export async function production() {
  const stock = ['stock processes', (await measureStock(0)).usableMs];
  const platform = new Platform();
  try {
    const vcm = await new Chart(await platform.start()).install();
    await vcm.poolIsFull();
    const clusters = [];
    const create = async (fields) => {
      await sleep(5000);
      return timed(async () => clusters.push(await vcm.createCluster('team', `c${clusters.length}`, fields)));
    };
    report('Pods: create from the pool', await create(), 'ms', stock);
    await setPoolSize(vcm, 0);
    await sleep(15_000);
    const [creates, wakes] = [[], []];
    for (let run = 0; run < RUNS; run++) creates.push(await create());
    report('Pods: create with an empty pool', median(creates), 'ms', stock);
    for (const cluster of clusters.slice(1)) {
      await vcm.call('POST', `${cluster.path}/sleep?wait=60`);
      await sleep(6000);
      wakes.push(await timed(() => vcm.call('POST', `${cluster.path}/wake?wait=60`)));
    }
    report('Pods: wake', median(wakes), 'ms', stock);
    report("From a syncer's death to the next pod's copy", await takeover(vcm, clusters[0]), 'ms');
    report('Pods: create a highly available cluster', await create({ highAvailability: true }), 'ms', stock);
  } finally {
    await platform.dispose();
  }
}
