import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { CONFIG_MAPS } from '#libs/kube/resources';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { claim, container, object, pod, service } from '../support/manifests.ts';
import { ALLOW_SIMULATED, ON_SIMULATED, SimulatedNodes } from '../support/simulated-nodes.ts';

const TEAM = '/v1/tenants/team';
const BUDGET = {
  clusters: 2,
  cpu: 2,
  memory: '4Gi',
  gpus: 1,
  storage: '5Gi',
  pods: 10,
  nodePorts: 2,
  loadBalancers: 1,
  namespaces: 2,
  configSize: '4Ki',
};

const vcm = new Instance({ policy: { ...ALLOW_SIMULATED, etcdSize: '16Mi' } });
let one, two, key, nodes;

beforeAll(async () => {
  await vcm.start();
  nodes = new SimulatedNodes(await vcm.super.client());
  await nodes.add('large', { resources: { 'nvidia.com/gpu': '8' } });
  key = await vcm.createTenant('team', { budget: BUDGET });
  one = await vcm.createCluster('team', 'one');
});

afterAll(async () => {
  await nodes.close();
  await vcm.dispose();
});

const sized = (name, limits) => pod(name, { ...ON_SIMULATED, containers: [container({ resources: { limits } })] });
const copies = (kind) => vcm.super.list(`${kind} -A -l vcm.io/cluster`);
const used = async () => (await vcm.call('GET', `${TEAM}/usage`, undefined, key)).used;

async function expectWaiting(cluster, name, reason) {
  await eventually(async () => expect((await cluster.get(`pod ${name}`)).status.conditions[0].message).toMatch(reason));
}

async function deletePods() {
  for (const cluster of [one, two]) await cluster.run('delete pods --all -A');
  await eventually(async () => expect(await used()).toMatchObject({ pods: 0, cpu: 0, memory: 0 }));
}

test('of concurrent creates, only as many clusters as the budget allows are made', async () => {
  const replies = await Promise.all(
    ['a', 'b', 'c', 'd'].map((name) => vcm.request('POST', `${TEAM}/clusters?wait=60`, { name }, key)),
  );
  const [made, ...refused] = replies.toSorted((x, y) => x.status - y.status);
  expect(refused.map(({ body }) => body.detail)).toEqual(
    Array(3).fill(expect.stringContaining('budget allows 2 clusters')),
  );
  two = await vcm.kubectlFor(`${TEAM}/clusters/${made.body.name}`);
});

test('a burst over two clusters and several namespaces never passes the budget', async () => {
  await one.apply(object('Namespace', 'more'));
  await eventually(() => one.get('serviceaccount default -n more'));
  const burst = (prefix) => Array.from({ length: 12 }, (_, index) => pod(`${prefix}${index}`, ON_SIMULATED));
  await Promise.all([one.apply(burst('p')), one.apply(burst('more/p')), two.apply(burst('p'))]);
  await eventually(async () => {
    const pods = [...(await one.list('pods -A')), ...(await two.list('pods'))];
    expect(pods.filter(({ status }) => status.conditions?.[0].message?.includes('budget for pods'))).toHaveLength(26);
  });
  expect(await copies('pods')).toHaveLength(10);
  await eventually(async () =>
    expect(await used()).toMatchObject({ clusters: 2, pods: 10, cpu: 0.1, memory: 320 * 2 ** 20 }),
  );
  await deletePods();
});

test.each([
  ['cpu', { cpu: '1500m' }],
  ['memory', { memory: '3Gi' }],
  ['gpus', { 'nvidia.com/gpu': 1 }],
])('a pod over the budget for %s waits with the reason, and starts when there is room', async (item, limits) => {
  await one.start(sized('first', limits));
  await two.apply(sized('second', limits));
  await expectWaiting(two, 'second', `Over the tenant's budget for ${item}`);
  await one.run('delete pod first');
  await two.ready('second');
  await deletePods();
});

test('a resize counts too, and holds up no other edit', async () => {
  await one.start(sized('growing', { cpu: '1' }));
  const containers = [{ name: 'main', resources: { requests: { cpu: '3' }, limits: { cpu: '3' } } }];
  await one.run(['patch', 'pod', 'growing', '--subresource=resize', '-p', JSON.stringify({ spec: { containers } })]);
  await one.run('label pod growing edited=yes');
  await eventually(async () =>
    expect(await copies('pods')).toMatchObject([{ metadata: { labels: { edited: 'yes' } } }]),
  );
  await eventually(async () => expect(await one.events('growing')).toContain('budget for cpu'));
  expect((await used()).cpu).toBeLessThanOrEqual(1);
  await vcm.call('PATCH', TEAM, { budget: { cpu: 3 } });
  await eventually(async () => expect((await used()).cpu).toBe(3));
  await deletePods();
});

test('a tenant divides its budget by quotas, and cannot raise it', async () => {
  expect((await vcm.request('PATCH', TEAM, { budget: { pods: 99 } }, key)).status).toBe(403);
  await vcm.call('PATCH', one.path, { quota: { cpu: '500m' } }, key);
  await one.apply(sized('large', { cpu: '1' }));
  await expectWaiting(one, 'large', "Over the cluster's quota for cpu");
  await two.start(sized('large', { cpu: '1' }));
  await vcm.call('PATCH', one.path, { quota: {} }, key);
  await one.ready('large');
  await deletePods();
});

test('storage is counted by what claims ask for', async () => {
  await one.apply(claim('first', '4Gi'));
  await eventually(async () => expect((await used()).storage).toBe(4 * 2 ** 30));
  await two.apply(claim('second', '2Gi'));
  await eventually(async () => expect(await two.events('second')).toContain('storage: this needs 2Gi more'));
  expect(await copies('pvc')).toHaveLength(1);
});

test('node ports, load balancers and namespaces past the budget are refused at apply', async () => {
  await one.apply(service('first', { type: 'LoadBalancer' }));
  expect(await two.refusalToApply(service('second', { type: 'LoadBalancer' }))).toContain('budget for loadBalancers');
  await two.apply(service('second', { type: 'NodePort' }));
  expect(await two.refusalToApply(service('second', { type: 'LoadBalancer' }))).toContain('budget for loadBalancers');
  expect(await two.refusalToApply(service('third', { type: 'NodePort' }))).toContain('budget for nodePorts');
  await two.apply(service('third'), object('Namespace', 'last'));
  await eventually(async () => expect((await used()).namespaces).toBe(2));
  expect(await two.refusalToApply(object('Namespace', 'extra'))).toContain('budget for namespaces');
});

test('the size and the number of synced objects are capped', async () => {
  const envFrom = [{ configMapRef: { name: 'large' } }];
  await one.apply(
    object('ConfigMap', 'large', { data: { a: 'x'.repeat(5000) } }),
    pod('reader', { containers: [container({ envFrom })] }),
  );
  await expectWaiting(one, 'reader', 'budget for configSize');
  await vcm.call('PATCH', TEAM, { budget: { objects: 1 } });
  await eventually(async () =>
    expect(await two.refusalToApply(service(`s${Date.now()}`))).toContain('budget for objects'),
  );
});

test('a cluster’s etcd is capped, and its neighbour goes on', async () => {
  const client = await one.client();
  const fill = async () => {
    for (let index = 0; index < 40; index++) {
      await client.create(CONFIG_MAPS, {
        metadata: { name: `fill-${index}`, namespace: 'default' },
        data: { a: randomBytes(500_000).toString('hex') },
      });
    }
  };
  await expect(fill().finally(() => client.close())).rejects.toThrow(/database space exceeded/);
  expect(await one.names('configmap fill-0 fill-1')).toHaveLength(2);
  await two.apply(object('ConfigMap', 'fine'));
});
