import { CONFIG_MAPS } from '#libs/kube/resources';
import { until } from '#libs/runtime/until';
import { object } from '../support/manifests.ts';
import { median, repeated, report, timed } from './measure.ts';
import { setPoolSize, withRig } from './rig.ts';
import { measureStock } from './stock.ts';

const OBJECTS = 10_000;

async function fill(cluster, count) {
  const client = await cluster.client();
  const numbers = Array.from({ length: count }).keys();
  const write = async () => {
    for (const number of numbers) {
      const data = { text: Array.from({ length: 28 }, () => crypto.randomUUID()).join('') };
      await client.create(CONFIG_MAPS, { metadata: { name: `c-${number}`, namespace: 'default' }, data });
    }
  };
  await Promise.all(Array.from({ length: 8 }, write));
  await client.close();
}

async function timeAll({ vcm, plain }, name, count) {
  const tenant = `/v1/tenants/${name}`;
  await vcm.call('PUT', `/v1/templates/${name}`, { tenants: ['*'] });
  const cluster = await vcm.createCluster(name, 'dev', { version: '1.33', template: name });
  await fill(cluster, count);
  const { path } = cluster;
  const often = async (action) => median(await repeated(21, action));
  let snapshot;
  const times = {
    Upgrade: await timed(() => vcm.operate('PATCH', path, { version: '1.34' })),
    Snapshot: await timed(async () => (snapshot = await vcm.snapshot(cluster))),
    'Snapshot by the CLI': await timed(() => vcm.cli(['snapshot', `${name}/dev`])),
    'Restore in place': await timed(() => vcm.operate('POST', `${path}/restore`, { snapshot })),
    'Restore into a new cluster': await timed(() => vcm.createCluster(name, 'clone', { fromSnapshot: snapshot })),
    Rotation: await timed(() => vcm.operate('POST', `${path}/rotate`)),
    'Add-on': await timed(async () => {
      await vcm.call('PUT', `/v1/templates/${name}`, { tenants: ['*'], addOns: [{ name: 'note', version: '1' }] });
      await vcm.call('GET', `${path}?wait=60`);
    }),
    Metering: await often(() => vcm.call('GET', `${tenant}/metering?by=namespace`)),
    PUT: await often((index) => vcm.call('PUT', path, { description: `${index}` })),
    'Expiry, after its time':
      (await timed(async () => {
        await vcm.call('PATCH', `${tenant}/clusters/clone`, { ttl: 1 });
        await until('expiry', async () => (await vcm.request('GET', `${tenant}/clusters/clone`)).status === 404);
      })) - 1000,
  };
  await vcm.call('PATCH', tenant, { namespaces: [name] });
  await plain.apply(object('Namespace', name));
  times['VirtualCluster from a snapshot, by kubectl'] = await timed(async () => {
    await plain.apply(object('VirtualCluster', `${name}/declared`, { spec: { fromSnapshot: snapshot } }));
    await plain.run(`wait --for=condition=Ready virtualcluster/declared -n ${name} --timeout=120s`);
  });
  for (const each of ['dev', 'declared']) await vcm.call('POST', `${tenant}/clusters/${each}/sleep?wait=60`);
  return times;
}

/** Each operation on an empty cluster, against a stock start, and on one with many objects, against the empty one. */
export function dayTwo() {
  return withRig(
    async (rig) => {
      const { usableMs } = await measureStock(0);
      await setPoolSize(rig.vcm, 0);
      await rig.vcm.call('PUT', '/v1/add-ons/note/1', { manifests: JSON.stringify(object('ConfigMap', 'note')) });
      const [empty, full] = [await timeAll(rig, 'empty', 0), await timeAll(rig, 'full', OBJECTS)];
      for (const [what, ms] of Object.entries(empty)) {
        report(what, ms, 'ms', ['stock start', usableMs]);
        report(`${what}, with 10,000 objects`, full[what], 'ms', ['empty', ms]);
      }
    },
    ['--gitops'],
  );
}
