import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { claim, container, object, pod, workload } from '../support/manifests.ts';
import { ALLOW_SIMULATED, SimulatedNodes } from '../support/simulated-nodes.ts';

const SIMULATED = { key: 'vcm.test/simulated', operator: 'Exists' };
const vcm = new Instance({ policy: ALLOW_SIMULATED });
let nodes;

beforeAll(async () => {
  await (await vcm.start()).loadToolbox();
  nodes = new SimulatedNodes(await vcm.super.client());
  await vcm.super.run('label node vcm-node rack=secret-rack');
});
afterAll(async () => {
  await nodes?.close();
  await vcm.dispose();
});

async function clusterFrom(name, template) {
  await vcm.call('PUT', `/v1/templates/${name}`, { tenants: ['*'], ...template });
  return vcm.createCluster('team', name, { template: name });
}

describe('a nodeless cluster', () => {
  let dev;

  test('has one node from the start, whose capacity is its quota', async () => {
    dev = await clusterFrom('nodeless', { nodeView: 'nodeless', quota: { cpu: 4, memory: '8Gi' } });
    expect(await dev.list('nodes')).toMatchObject([
      { metadata: { name: 'virtual-node' }, status: { capacity: { cpu: '4', memory: '8Gi', pods: '5k' } } },
    ]);
    await vcm.call('PATCH', dev.path, { quota: { cpu: '1500m' } });
    await eventually(async () => expect((await dev.get('node virtual-node')).status.allocatable.cpu).toBe('1500m'));
    expect(
      (await vcm.request('POST', '/v1/tenants/team/clusters', { name: 'peek', template: 'nodeless', nodeView: 'used' }))
        .status,
    ).toBe(400);
  });

  test("runs pods, and shows no real node's name, address or label anywhere", async () => {
    await nodes.add('secret-node', { taints: [{ key: 'secret-taint', effect: 'NoSchedule' }] });
    await vcm.super.apply(
      object('RuntimeClass', 'racked', { handler: 'runc', scheduling: { nodeSelector: { rack: 'secret-rack' } } }),
    );
    const env = ['spec.nodeName', 'status.hostIP'].map((fieldPath, index) => ({
      name: `V${index}`,
      valueFrom: { fieldRef: { fieldPath } },
    }));
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    const huge = { containers: [container({ resources: { limits: { 'example.com/device': '1' } } })] };
    await dev.apply(
      claim('data'),
      workload('DaemonSet', 'daemon'),
      pod('huge', huge),
      pod('prying', { nodeSelector: { rack: 'guess' } }),
    );
    await dev.start(
      pod('web', {
        containers: [container({ env })],
        volumes,
        runtimeClassName: 'racked',
        nodeSelector: { 'kubernetes.io/hostname': 'virtual-node' },
      }),
    );
    await dev.run('rollout status daemonset/daemon');
    expect([await dev.sh('web', 'echo $V0 $V1'), await dev.run('logs web')]).toEqual([
      'virtual-node 192.0.2.1',
      'serving',
    ]);
    expect(await dev.events('prying')).toContain('This cluster has one node');
    await eventually(async () => expect(await dev.events('huge')).toContain('Insufficient example.com/device'));
    expect(await dev.events('web')).toContain('to virtual-node');
    const kinds = (await dev.run('api-resources --verbs=list -o name')).split('\n').join();
    const everything = await dev.run(`get ${kinds} -A -o json`);
    const { addresses } = (await vcm.super.get('node vcm-node')).status;
    for (const secret of [
      'vcm-node',
      'secret-rack',
      'secret-node',
      'secret-taint',
      'vcm.test/simulated',
      `"${addresses[0].address}"`,
    ])
      expect(everything).not.toContain(secret);
    await vcm.call('DELETE', dev.path);
  });
});

test('a dedicated cluster sees its whole pool, runs only there, and its DaemonSets cover it', async () => {
  const taint = { key: 'vcm.io/dedicated', value: 'team', effect: 'NoSchedule' };
  await vcm.super.run('label node vcm-node pool=team');
  await nodes.add('pool-2', { labels: { pool: 'team' }, taints: [taint] });
  const dev = await clusterFrom('dedicated', {
    nodeView: 'dedicated',
    placement: { nodeSelector: { pool: 'team' }, tolerations: [taint, SIMULATED] },
  });
  expect(await dev.names('nodes')).toEqual(['pool-2', 'vcm-node']);
  await dev.apply(
    workload('DaemonSet', 'daemon'),
    pod('astray', { nodeName: 'secret-node', tolerations: [{ key: 'secret-taint', operator: 'Exists' }] }),
  );
  await nodes.add('pool-3', { labels: { pool: 'team' }, taints: [taint] });
  await eventually(async () => {
    const running = await dev.list('pods --field-selector status.phase=Running');
    expect(new Set(running.map(({ spec }) => spec.nodeName))).toEqual(new Set(['pool-2', 'pool-3', 'vcm-node']));
  });
  await vcm.super.run('delete node pool-3');
  await eventually(async () => expect(await dev.names('nodes')).toEqual(['pool-2', 'vcm-node']));
  expect(
    (await vcm.request('POST', '/v1/tenants/team/clusters', { name: 'all', nodeView: 'dedicated' })).body.detail,
  ).toContain('need a template');
  expect((await vcm.request('PUT', '/v1/templates/dedicated', { tenants: ['*'] })).body.detail).toContain(
    'have dedicated nodes',
  );
  const key = await vcm.createKey('team', 'admin');
  expect(await vcm.call('GET', '/v1/templates/dedicated', undefined, key)).not.toHaveProperty('placement');
  await vcm.call('DELETE', dev.path);
});

test("a template's placement sends plain pods to a Virtual Kubelet or a runtime, which no tenant reaches by itself", async () => {
  const provider = { key: 'virtual-kubelet.io/provider', value: 'zun', effect: 'NoSchedule' };
  const nodeSelector = { type: 'virtual-kubelet' };
  await nodes.add('zun', { labels: nodeSelector, taints: [provider] });
  const dev = await clusterFrom('serverless', { placement: { nodeSelector, tolerations: [provider, SIMULATED] } });
  expect((await dev.start(pod('plain')))[0].spec).toMatchObject({ nodeName: 'zun' });

  await vcm.call('PUT', '/v1/templates/serverless', { tenants: ['*'], placement: { runtimeClass: 'racked' } });
  await vcm.call('GET', `${dev.path}?wait=30`);
  await dev.apply(pod('sneaking', { nodeSelector, tolerations: [provider, SIMULATED] }));
  await dev.start(pod('sandboxed'));
  expect((await vcm.super.get(`pod sandboxed -n ${dev.superName()}`)).spec.runtimeClassName).toBe('racked');
  expect(await dev.sh('sandboxed', 'hostname')).toBe('sandboxed');
  const { tolerations } = (await vcm.super.get(`pod sneaking -n ${dev.superName()}`)).spec;
  expect(tolerations.map(({ key }) => key)).not.toContain(provider.key);
});
