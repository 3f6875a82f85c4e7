import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { container, deployment, object, pod, workload } from '../support/manifests.ts';
import { ALLOW_SIMULATED, ON_SIMULATED, SimulatedNodes } from '../support/simulated-nodes.ts';

const ZONE = 'topology.kubernetes.io/zone';
const HOSTNAME = 'kubernetes.io/hostname';
const GPU_TAINT = { key: 'nvidia.com/gpu', effect: 'NoSchedule' };

const vcm = new Instance({ policy: ALLOW_SIMULATED });
let dev, neighbour, nodes;

beforeAll(async () => {
  await vcm.start();
  nodes = new SimulatedNodes(await vcm.super.client());
  for (const name of ['a-1', 'a-2', 'b-1', 'b-2', 'c-1']) await nodes.add(name, { labels: { [ZONE]: name[0] } });
  await nodes.add('gpu', { taints: [GPU_TAINT], resources: { 'nvidia.com/gpu': '2' } });
  dev = await vcm.createCluster('team', 'dev');
  neighbour = await vcm.createCluster('other', 'dev');
});

afterAll(async () => {
  await nodes.close();
  await vcm.dispose();
});

const simulated = (name, { nodeSelector = {}, tolerations = [], ...spec } = {}) =>
  pod(name, {
    nodeSelector: { ...ON_SIMULATED.nodeSelector, ...nodeSelector },
    tolerations: [...ON_SIMULATED.tolerations, ...tolerations],
    ...spec,
  });
const nodeOf = async (cluster, manifest) => (await cluster.start(manifest))[0].spec.nodeName;
const nodesOf = async (app) => (await dev.list(`pods -l app=${app}`)).map(({ spec }) => spec.nodeName);
const near = (kind, app, topologyKey) => ({
  [kind]: {
    requiredDuringSchedulingIgnoredDuringExecution: [
      { labelSelector: { matchLabels: { app } }, namespaceSelector: {}, topologyKey },
    ],
  },
});

test('only nodes that run the tenant’s pods appear, with their address and labels that work in a selector', async () => {
  expect(await dev.names('nodes')).toEqual([]);
  expect(await nodeOf(dev, simulated('first', { nodeSelector: { [ZONE]: 'c' } }))).toBe('c-1');
  const [vNode, ...others] = await dev.list('nodes');
  expect(others).toEqual([]);
  expect(vNode.status.addresses).toEqual([{ type: 'InternalIP', address: nodes.addresses.get('c-1') }]);
  expect(await nodeOf(dev, simulated('second', { nodeSelector: vNode.metadata.labels }))).toBe('c-1');
  expect(await neighbour.names('nodes')).toEqual([]);
});

test('topology spread fills the zones evenly', async () => {
  const labelSelector = { matchLabels: { app: 'spread' } };
  const constraint = { maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule', labelSelector };
  const topologySpreadConstraints = [{ ...constraint, matchLabelKeys: ['pod-template-hash'] }];
  await dev.apply(deployment('spread', 6, { ...ON_SIMULATED, topologySpreadConstraints }));
  await dev.run('rollout status deployment/spread --timeout=60s');
  expect((await nodesOf('spread')).map((name) => name[0]).sort((x, y) => x.localeCompare(y))).toEqual([
    'a',
    'a',
    'b',
    'b',
    'c',
    'c',
  ]);
  await dev.run('delete deployment spread');
});

test('affinity sees the tenant’s pods in every namespace, and no neighbour’s', async () => {
  await dev.apply(object('Namespace', 'data'));
  await dev.start(simulated('data/db', { nodeSelector: { [HOSTNAME]: 'b-2' } }));
  await neighbour.start(simulated('db', { nodeSelector: { [HOSTNAME]: 'b-1' } }));
  expect(await nodeOf(dev, simulated('with', { affinity: near('podAffinity', 'db', HOSTNAME) }))).toBe('b-2');
  const apart = { nodeSelector: { [ZONE]: 'b' }, affinity: near('podAntiAffinity', 'db', HOSTNAME) };
  expect(await nodeOf(dev, simulated('apart', apart))).toBe('b-1');
});

test('a GPU pod waits, with the scheduler’s reason, until it tolerates the taint', async () => {
  const containers = [container({ resources: { limits: { 'nvidia.com/gpu': 1 } } })];
  await dev.apply(simulated('train', { containers }));
  await eventually(async () => expect(await dev.events('train')).toContain('untolerated taint'));
  await eventually(async () =>
    expect((await dev.get('pod train')).status.conditions).toMatchObject([
      { type: 'PodScheduled', reason: 'Unschedulable' },
    ]),
  );
  const toleration = { op: 'add', path: '/spec/tolerations/-', value: { ...GPU_TAINT, operator: 'Exists' } };
  await dev.run(['patch', 'pod', 'train', '--type=json', '-p', JSON.stringify([toleration])]);
  expect((await dev.ready('train')).spec.nodeName).toBe('gpu');
  expect((await dev.get('node gpu')).status.allocatable['nvidia.com/gpu']).toBe('2');
});

test('offered classes count in the super cluster, and the tenant’s own priority does not', async () => {
  await vcm.super.apply(
    object('RuntimeClass', 'sandboxed', { handler: 'runsc', scheduling: { nodeSelector: { [HOSTNAME]: 'a-2' } } }),
    object('PriorityClass', 'batch', { metadata: { labels: { 'vcm.io/offered': 'true' } }, value: -5 }),
  );
  await dev.apply(object('PriorityClass', 'urgent', { value: 1_000_000 }));
  expect(await nodeOf(dev, simulated('offered', { runtimeClassName: 'sandboxed', priorityClassName: 'batch' }))).toBe(
    'a-2',
  );
  await dev.start(simulated('own', { priorityClassName: 'urgent' }));
  const copies = await vcm.super.list(`pods offered own -n ${dev.superName()}`);
  expect(copies.map(({ spec }) => spec.priority)).toEqual([-5, 0]);
});

test('pods that fit nowhere hold up none behind them', async () => {
  const misfits = Array.from({ length: 60 }, (_, index) =>
    simulated(`misfit-${index}`, { nodeSelector: { [ZONE]: 'none' } }),
  );
  await dev.apply(misfits);
  expect(await nodeOf(dev, simulated('behind', { nodeSelector: { [ZONE]: 'c' } }))).toBe('c-1');
});

test('a vNode goes when only a DaemonSet uses it', async () => {
  await neighbour.apply(workload('DaemonSet', 'agent', ON_SIMULATED));
  await eventually(async () => expect((await neighbour.get('daemonset agent')).status.numberReady).toBe(1));
  await neighbour.run('delete pod db');
  await eventually(async () => expect(await neighbour.names('nodes,pods')).toEqual([]));
});

test('when a real node goes, its vNode does, and its pods are replaced', async () => {
  const inZoneA = { ...ON_SIMULATED, nodeSelector: { [ZONE]: 'a' } };
  await dev.apply(deployment('moved', 1, inZoneA));
  await dev.run('rollout status deployment/moved --timeout=60s');
  const [lost] = await nodesOf('moved');
  await vcm.super.run(`delete node ${lost}`);
  await eventually(async () => expect(await dev.names('nodes')).not.toContain(lost));
  await eventually(async () => expect(await nodesOf('moved')).toEqual([lost === 'a-1' ? 'a-2' : 'a-1']), 150);
});
