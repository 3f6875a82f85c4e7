import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { Kubectl } from '../support/kubectl.ts';
import { claim, container, object, pod } from '../support/manifests.ts';
import { packagedChart } from '../support/packaged-chart.ts';
import { ALLOW_SIMULATED, SimulatedNodes } from '../support/simulated-nodes.ts';

const TEAM = '/v1/tenants/team';
const vcm = new Instance({ policy: ALLOW_SIMULATED, keepsPool: true });
let dev, nodes;

beforeAll(async () => {
  await (await vcm.start()).loadToolbox();
  nodes = new SimulatedNodes(await vcm.super.client());
  await nodes.add('pool-1', { labels: { pool: 'team' }, resources: { 'example.com/gpu': '4' } });
});
afterAll(async () => {
  await nodes?.close();
  await vcm.dispose();
});

const WIDGETS = `apiVersion: example.com/v1
kind: Widget
metadata: {name: first}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`;

const catalogue = (version, addOns) => `\uFEFF# The platform's own.\r
kind: Cluster
tenant: team
name: dev
---
kind: Tenant
name: team
template: small
---
kind: Template
name: small
quota: {pods: 5}
policy: {allowedAnnotations: [example.com/*]}
placement: {nodeSelector: {pool: team}, tolerations: [{key: vcm.test/simulated, operator: Exists}]}
addOns: ${addOns}
---
kind: AddOn
name: widgets
version: ${version}
manifestsFile: widgets-${version}.yaml
---
kind: AddOn
name: greeting
version: 1.0
chartFile: greeting-1.0.0.tgz
`;

describe('templates', () => {
  async function apply(version, addOns) {
    writeFileSync(join(vcm.dir, `widgets-${version}.yaml`), WIDGETS.replace('first', `of-${version}`));
    writeFileSync(join(vcm.dir, 'platform.yaml'), catalogue(version, addOns));
    expect(await vcm.cli(['apply', '-f', 'platform.yaml'])).toMatchObject({ code: 0 });
  }
  const both = (version, word) =>
    `[{name: widgets, version: ${version}}, {name: greeting, version: 1.0, namespace: hello, values: {word: ${word}}}]`;

  test('give a cluster its add-ons, quota, policy and nodes from its first moment', async () => {
    await packagedChart(vcm.dir);
    await vcm.poolIsFull();
    await apply('1.10', both('1.10', 'hello'));
    const cluster = await vcm.call('GET', `${TEAM}/clusters/dev`);
    expect(cluster).toMatchObject({
      template: 'small',
      quota: { pods: 5 },
      addOns: [{ version: '1.10', state: 'Installed' }, { state: 'Installed' }],
    });
    dev = await vcm.kubectlFor(`${TEAM}/clusters/dev`);
    expect([await dev.names('widgets'), (await dev.get('configmap greeting -n hello')).data.word]).toEqual([
      ['of-1.10'],
      'hello',
    ]);
    const [{ spec }] = await dev.start(pod('placed', {}, { annotations: { 'example.com/a': 'b' } }));
    expect(spec.nodeName).toBe('pool-1');
    expect((await vcm.super.get(`pod placed -n vc-${cluster.id}-default`)).metadata.annotations['example.com/a']).toBe(
      'b',
    );
    await dev.apply(pod('elsewhere', { nodeSelector: { 'kubernetes.io/hostname': 'vcm-node' } }));
    await eventually(async () => expect(await dev.events('elsewhere')).toContain("didn't match"));
    await dev.run('delete pods --all');
    expect((await vcm.call('PATCH', `${TEAM}/clusters/dev`, { quota: { pods: 100 } })).quota).toEqual({ pods: 5 });
  });

  test('upgrade and remove add-ons as they move on', async () => {
    await apply('2', both('2', 'bonjour'));
    expect([await dev.names('widgets'), (await dev.get('configmap greeting -n hello')).data.word]).toEqual([
      ['of-2'],
      'bonjour',
    ]);
    await apply('2', '[]');
    expect([
      await dev.names('widgets'),
      await dev.names('secrets -n hello'),
      (await vcm.call('GET', `${TEAM}/clusters/dev`)).addOns,
    ]).toEqual([[], [], []]);
  });

  test('are kept from other tenants, and an add-on that fails says why', async () => {
    const key = await vcm.createTenant('other');
    const create = () =>
      vcm.request('POST', '/v1/tenants/other/clusters?wait=90', { name: 'dev', template: 'faulty' }, key);
    await vcm.call('PUT', '/v1/add-ons/faulty/1', {
      manifests: 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: No_Name}',
    });
    expect((await vcm.request('PUT', '/v1/add-ons/faulty/1', { manifests: WIDGETS })).status).toBe(409);
    const addOns = [{ name: 'faulty', version: '1' }];
    await vcm.call('PUT', '/v1/templates/faulty', { addOns });
    expect([(await create()).status, (await vcm.call('GET', '/v1/templates', undefined, key)).items]).toEqual([
      400,
      [],
    ]);
    await vcm.call('PUT', '/v1/templates/faulty', { addOns, tenants: ['other'] });
    expect((await create()).body.addOns).toMatchObject([
      { state: 'Failed', message: expect.stringContaining('No_Name') },
    ]);
    await vcm.call('DELETE', '/v1/tenants/other/clusters/dev');
  });
});

describe('custom resources', () => {
  const resource = (spec) => object('VirtualCluster', 'gitops/preview', { spec });
  const ready = async (what = 'virtualcluster preview -n gitops') => (await vcm.super.get(what)).status.conditions[0];
  const path = `${TEAM}/clusters/preview`;

  test('act only from a namespace that the administrator has given to a tenant, and are validated', async () => {
    await vcm.super.apply(
      object('Namespace', 'gitops'),
      resource({ version: '1.33', sleepPolicy: { afterIdle: 'never' }, quota: { cpu: '500m' } }),
    );
    await eventually(async () => expect((await ready()).message).toContain('acts for no tenant'));
    expect(await vcm.super.refusalToApply(resource({ highAvailability: 'yes' }))).toContain('boolean');
    expect(await vcm.super.refusalToApply(resource({ template: 'small' }))).toContain('cannot be changed');
    await vcm.call('PATCH', TEAM, { namespaces: ['gitops'] });
    await vcm.super.run('wait --for=condition=Ready virtualcluster/preview -n gitops --timeout=90s');
    expect(await vcm.super.run('get virtualclusters -n gitops')).toMatch(/preview +team +1\.33 +Running +True/);
    expect(await vcm.call('GET', path)).toMatchObject({
      owner: 'gitops/preview',
      quota: { cpu: 0.5 },
      sleepPolicy: { afterIdle: null },
    });
  });

  test('keep a working kubeconfig in a Secret', async () => {
    const kubectl = new Kubectl(join(vcm.dir, 'from-secret.kubeconfig'));
    const use = async () => {
      writeFileSync(
        kubectl.kubeconfig,
        atob((await vcm.super.get('secret preview-kubeconfig -n gitops')).data.kubeconfig),
      );
      expect(await kubectl.names('namespaces')).toContain('default');
    };
    await use();
    await vcm.call('DELETE', `${path}/kubeconfigs/${(await vcm.call('GET', `${path}/kubeconfigs`)).items[0].id}`);
    await vcm.super.run('annotate virtualcluster preview -n gitops look=now');
    await eventually(use);
  });

  test('own their cluster, which REST may not edit, until their finalizer has deleted it', async () => {
    for (const method of ['PATCH', 'PUT', 'DELETE'])
      expect((await vcm.request(method, path, {})).body.detail).toContain('gitops/preview owns');
    await vcm.super.apply(resource({ version: '1.34', deletionProtection: true }));
    await eventually(
      async () => expect(await vcm.call('GET', path)).toMatchObject({ version: '1.34', phase: 'Running' }),
      90,
    );
    await vcm.super.run('delete virtualcluster preview -n gitops --wait=false');
    await eventually(async () => expect((await ready()).message).toContain('protected'));
    await vcm.super.patch('virtualcluster preview -n gitops', { spec: { deletionProtection: false } });
    await vcm.super.run('wait --for=delete virtualcluster/preview -n gitops --timeout=90s');
    expect((await vcm.request('GET', path)).status).toBe(404);
  });

  test('offer a version, and withdraw it', async () => {
    await vcm.super.apply(object('ClusterVersion', '1.32', { spec: { release: '1.32.3' } }));
    await vcm.super.run('wait --for=condition=Ready clusterversion/1.32');
    expect((await vcm.request('PATCH', '/v1/versions/1.32', { poolSize: 1 })).status).toBe(409);
    await vcm.super.run('delete clusterversion 1.32');
    expect((await vcm.cli(['get', 'versions', '-o', 'name'])).stdout).toBe('1.33\n1.34\n');
  });
});

test('metering agrees with a figure worked out by hand, across a kill -9', async () => {
  const cluster = await vcm.createCluster('billed', 'dev');
  await vcm.call('PUT', '/v1/prices', { currency: 'EUR', cpuHours: 360, gpuHours: 3600, awakeHours: 36 });
  const requesting = (requests) => [container({ resources: { requests, limits: requests } })];
  const onPool = { nodeSelector: { pool: 'team' }, tolerations: [{ key: 'vcm.test/simulated', operator: 'Exists' }] };
  await cluster.apply(object('Namespace', 'lab'), claim('data', '10Gi'));
  await cluster.start(
    pod('lab/trainer', { ...onPool, containers: requesting({ cpu: '2', memory: '4Gi', 'example.com/gpu': '1' }) }),
    pod('web', {
      containers: requesting({ cpu: '250m', memory: '512Mi' }),
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
    }),
  );
  const from = new Date();
  const to = new Date(from.getTime() + 9000);
  await sleep(1500);
  await vcm.stop('SIGKILL');
  await vcm.start();
  await sleep(to - Date.now());
  await eventually(() => cluster.run('delete pod trainer -n lab'));
  await sleep(2000);

  // Nine seconds are 0.0025 hours.
  const { stdout } = await vcm.cli([
    'metering',
    'billed',
    '--by=namespace',
    '-o',
    'csv',
    `--from=${from.toISOString()}`,
    `--to=${to.toISOString()}`,
  ]);
  expect(stdout.split('\r\n')).toEqual([
    'tenant,cluster,namespace,cpuHours,memoryGiBHours,gpuHours,storageGiBHours,awakeHours,cost,currency',
    'billed,dev,,0,0,0,0,0.0025,0.09,EUR',
    'billed,dev,default,0.000625,0.00125,0,0.025,0,0.225,EUR',
    'billed,dev,lab,0.005,0.01,0.0025,0,0,10.8,EUR',
    '',
  ]);
  await vcm.call('POST', `${cluster.path}/sleep?wait=90`, { force: true });
  await sleep(2000);
  const { items } = await vcm.call(
    'GET',
    `/v1/tenants/billed/metering?by=tenant&from=${new Date(Date.now() - 500).toISOString()}`,
  );
  expect(items).toMatchObject([{ cpuHours: 0, gpuHours: 0, awakeHours: 0 }]);
  expect(items[0].storageGiBHours).toBeGreaterThan(0);
});
