import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { Kubectl } from '../support/kubectl.ts';
import { object, pod } from '../support/manifests.ts';
import { processesIn } from '../support/processes.ts';

const vcm = new Instance({ hasNode: false });
let a, b, keyA;

beforeAll(async () => {
  await vcm.start();
  keyA = await vcm.createTenant('team-a');
  const keyB = await vcm.createTenant('team-b');
  [a, b] = await Promise.all([
    vcm.createCluster('team-a', 'dev', {}, keyA),
    vcm.createCluster('team-b', 'dev', {}, keyB),
  ]);
});
afterAll(() => vcm.dispose());

function widgetDefinition(field, type) {
  const openAPIV3Schema = { type: 'object', properties: { [field]: { type } } };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
  const names = { kind: 'Widget', plural: 'widgets' };
  return object('CustomResourceDefinition', 'widgets.example.com', {
    spec: { group: 'example.com', scope: 'Namespaced', names, versions },
  });
}

const widget = (name, fields) => ({ ...object('Widget', name, fields), apiVersion: 'example.com/v1' });

test('it runs as an ordinary user', () => {
  expect(statSync(`/proc/${vcm.child.pid}`).uid).not.toBe(0);
});

test('two tenants install different CRDs of one name, and neither sees the other’s objects', async () => {
  await a.apply(widgetDefinition('colour', 'string'));
  await b.apply(widgetDefinition('size', 'integer'));
  await eventually(() => a.apply(widget('red', { colour: 'red' }), object('Namespace', 'only-a')));
  await eventually(() => b.apply(widget('large', { size: 9 })));
  expect(await a.names('widgets')).toEqual(['red']);
  expect(await b.names('widgets')).toEqual(['large']);
  expect(await b.refusalToApply(widget('blue', { colour: 'blue' }))).toContain('unknown field "colour"');
  expect(await b.names('namespaces')).toEqual(['default', 'kube-node-lease', 'kube-public', 'kube-system']);
  expect(await vcm.super.names('crds')).toEqual(['clusterversions.vcm.io', 'virtualclusters.vcm.io']);
});

test('a key or kubeconfig of one tenant opens nothing of the other', async () => {
  expect((await vcm.request('GET', b.path, undefined, keyA)).status).toBe(403);
  expect((await vcm.call('GET', '/v1/clusters', undefined, keyA)).items.map(({ id }) => id)).toEqual([a.id]);
  const { server } = await b.connection();
  expect(await a.refusal(`get --raw /api --server ${server}`)).toContain('another cluster');
  const token = await a.run('create token default');
  expect(await b.refusal(`get pods --token ${token}`)).toMatch(/Unauthorized|logged in/);
});

test('the namespace map follows the cluster', async () => {
  await a.apply(object('Namespace', 'shop'));
  await eventually(async () => {
    const { items } = await vcm.call('GET', `${a.path}/namespaces`);
    expect(items).toContainEqual({ name: 'shop', superName: a.superName('shop') });
  });
  const { metadata } = await vcm.super.get(`namespace ${a.superName('shop')}`);
  expect(metadata.labels['pod-security.kubernetes.io/enforce']).toBe('baseline');
});

test('without a node, a pod’s events say why it waits and what to do', async () => {
  await a.apply(pod('waiting'));
  await eventually(async () => expect(await a.events('waiting')).toMatch(/not running as root.*--super-kubeconfig/));
});

test('the three roles may do what their names say', async () => {
  const [edit, view] = [await vcm.kubectlFor(a.path, { role: 'edit' }), await vcm.kubectlFor(a.path, { role: 'view' })];
  await eventually(() => edit.run('create secret generic by-edit --from-literal=a=b'));
  expect(await edit.refusal('create namespace by-edit')).toContain('forbidden');
  expect(await view.names('configmaps')).toContain('kube-root-ca.crt');
  expect(await view.refusal('get secrets')).toContain('forbidden');
  expect(await view.refusal('create configmap by-view')).toContain('forbidden');
  expect(await view.refusal('get secrets --as admin --as-group system:masters')).toContain('cannot impersonate');
});

test('a kubeconfig ends when it expires or is revoked', async () => {
  const [brief, revoked] = [await vcm.kubectlFor(a.path, { ttl: 5 }), await vcm.kubectlFor(a.path)];
  for (const each of [brief, revoked]) expect(await each.run('get --raw /readyz')).toBe('ok');
  await vcm.call('DELETE', revoked.location);
  for (const each of [brief, revoked]) {
    await eventually(async () => expect(await each.refusal('get --raw /readyz')).toContain('expired or was revoked'));
  }
});

test.each(['etcd', 'kube-apiserver', 'kube-controller', 'coredns'])(
  '%s is started again when it dies',
  async (name) => {
    const find = () => processesIn(join(vcm.dataDir, 'clusters', b.id)).find((each) => each.name === name).pid;
    const before = await eventually(find);
    process.kill(before, 'SIGKILL');
    await eventually(async () => {
      expect(find()).not.toBe(before);
      expect(await b.names('widgets')).toEqual(['large']);
      expect((await vcm.call('GET', b.path)).phase).toBe('Running');
    });
  },
);

test('the CLI creates, lists, shows and deletes a cluster', async () => {
  expect((await vcm.cli(['create', 'team-c/ci', '--version', '1.32'])).stdout).toContain('team-c/ci is Running');
  const file = join(vcm.dir, 'team-c.ci.kubeconfig');
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(await new Kubectl(file).run('get --raw /version')).toContain('v1.32.3');
  expect((await vcm.cli(['list'])).stdout).toMatch(/team-a\/dev +1\.34 +Running[^]*team-c\/ci +1\.32/);
  expect(JSON.parse((await vcm.cli(['get', 'team-c/ci', '-o', 'json'])).stdout).phase).toBe('Running');
  expect((await vcm.cli(['kubeconfig', 'team-c/ci', '--role', 'view'])).stdout).toContain('kind: Config');
  expect((await vcm.cli(['delete', 'team-c/ci'])).stdout).toBe('team-c/ci is deleted.\n');
  expect(await vcm.cli(['get', 'team-c/ci'])).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('no cluster "ci"'),
  });
});

test('no secret reaches the log', () => {
  const token = /token: (\S+)/.exec(readFileSync(a.kubeconfig, 'utf8'))[1];
  for (const secret of [vcm.adminKey, keyA, token, 'PRIVATE KEY']) expect(vcm.log).not.toContain(secret);
});
