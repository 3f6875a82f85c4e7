import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { container, object, pod } from '../support/manifests.ts';
import { writesSince, writesTo } from '../support/writes.ts';

const API = 'issuer.example.com/v1';
const NAME = 'badges.issuer.example.com';
const POLICY = `customResources:
  - {name: ${NAME}, producedSecrets: [spec.secretName], sharedNamespaces: {shared: operator}}
  - {name: absent.example.com}`;

// For each Badge it makes a Secret from the text and a password, and says so in the status.
const OPERATOR = `
const api = (path, method = 'GET', body, type = 'application/apply-patch+yaml') =>
  fetch('http://127.0.0.1:8001' + path + '?fieldManager=operator', { method, headers: { 'content-type': type }, body: JSON.stringify(body) }).then((reply) => reply.json());
setInterval(async () => {
  for (const { metadata: { name, namespace, generation, uid }, spec, status } of (await api('/apis/${API}/badges').catch(() => ({}))).items ?? []) {
    if (status?.observedGeneration === generation) continue;
    const secrets = '/api/v1/namespaces/' + namespace + '/secrets/';
    const { data } = await api(secrets + spec.passwordSecretRef.name);
    if (!data) continue;
    const made = { apiVersion: 'v1', kind: 'Secret', metadata: { name: spec.secretName }, data: { badge: btoa(spec.text + atob(data.password)) } };
    await api(secrets + spec.secretName, 'PATCH', made);
    const report = { observedGeneration: generation, message: 'Made ' + namespace + '/' + spec.secretName, parents: spec.parents };
    await api('/apis/${API}/namespaces/' + namespace + '/badges/' + name + '/status', 'PATCH', { status: report }, 'application/merge-patch+json');
  }
}, 300);`;

const definition = object('CustomResourceDefinition', NAME, {
  spec: {
    group: 'issuer.example.com',
    scope: 'Namespaced',
    names: { plural: 'badges', kind: 'Badge' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});
const badge = (name, spec = {}) =>
  object('Badge', name, {
    apiVersion: API,
    spec: { text: 'one', secretName: name, passwordSecretRef: { name: 'password' }, ...spec },
  });

const vcm = new Instance();
let dev;

beforeAll(async () => {
  writeFileSync(join(vcm.dir, 'policy.yaml'), POLICY);
  vcm.options.flags = [`--policy=${join(vcm.dir, 'policy.yaml')}`];
  await (await vcm.start()).loadToolbox('node', 'kubectl');
  dev = await vcm.createCluster('team', 'dev');
  await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
  await vcm.super.apply(object('Namespace', 'operator'), definition);
  await vcm.super.run(
    'create clusterrolebinding operator --clusterrole=cluster-admin --serviceaccount=operator:default',
  );
  await vcm.super.start(
    pod('operator/operator', {
      // The super cluster has no DNS of its own, and its kubelet would go on writing events to say so.
      dnsPolicy: 'Default',
      containers: [
        container({ command: ['node', '-e', OPERATOR] }),
        container({ name: 'proxy', command: ['kubectl', 'proxy'] }),
      ],
    }),
  );
  await dev.run('create secret generic password --from-literal=password=+hush');
});
afterAll(() => vcm.dispose());

const madeText = async (name) => atob((await dev.get(`secret ${name}`)).data.badge);

test('the CRD appears, an object goes down with what it reads, and its status and its Secret come up', async () => {
  const parents = [
    { name: 'gateway', namespace: 'shared' },
    { name: 'own', namespace: 'operator' },
  ];
  await eventually(() => dev.apply(badge('first', { parents })));
  await eventually(async () =>
    expect((await dev.get('badge first')).status).toEqual({
      observedGeneration: 1,
      message: 'Made default/first',
      parents,
    }),
  );
  expect(
    (await vcm.super.get(`badge first -n ${dev.superName()}`)).spec.parents.map(({ namespace }) => namespace),
  ).toEqual(['operator', dev.superName('operator')]);
  await eventually(async () => expect(await madeText('first')).toBe('one+hush'));
  await dev.patch('badge first', { spec: { text: 'two' } });
  await eventually(async () => expect(await madeText('first')).toBe('two+hush'));
  await dev.start(pod('reader', { containers: [container({ envFrom: [{ secretRef: { name: 'first' } }] })] }));
  expect(await dev.sh('reader', 'echo $badge')).toBe('two+hush');
});

test('once settled, nothing is written', async () => {
  await sleep(2000);
  const before = [await writesTo(dev), await writesTo(vcm.super, { hasKubelet: true })];
  await sleep(3000);
  expect([
    writesSince(before[0], await writesTo(dev)),
    writesSince(before[1], await writesTo(vcm.super, { hasKubelet: true })),
  ]).toEqual([{}, {}]);
});

test.each([
  ['slash', { passwordSecretRef: { name: 'operator/password' } }, 'must be the plain name'],
  ['wildcard', { watchNamespaces: ['*'] }, 'cannot be mapped'],
  ['pattern', { target: { namespaceRegex: '.*' } }, 'cannot be mapped'],
])('a reference by %s is refused', async (name, spec, message) => {
  await dev.apply(badge(name, spec));
  await eventually(async () => expect(await dev.events(name)).toContain(message));
  expect(await vcm.super.names(`badges -n ${dev.superName()}`)).toEqual(['first']);
  await dev.run(`delete badge ${name}`);
});

test("a host that another cluster's object has is refused", async () => {
  const other = await vcm.createCluster('other', 'dev');
  await dev.apply(badge('first', { hostnames: ['shop.example.com'] }));
  await eventually(async () => expect((await dev.get('badge first')).status.observedGeneration).toBe(3));
  await eventually(() => other.apply(badge('rival', { hostnames: ['shop.example.com'] })));
  await eventually(async () => expect(await other.events('rival')).toContain('is in use outside this cluster'));
  expect(await vcm.super.names(`badges -n ${other.superName()}`)).toEqual([]);
});

test("the tenant's own Secret is not overwritten, and deleting an object leaves nothing in either cluster", async () => {
  await dev.apply(badge('clash', { secretName: 'password' }));
  await eventually(async () => expect(await dev.events('clash')).toContain('is not overwritten'));
  await dev.run('delete badges,pods --all');
  await eventually(
    async () =>
      expect([await dev.names('secrets'), await vcm.super.names(`badges,secrets -n ${dev.superName()}`)]).toEqual([
        ['password'],
        [],
      ]),
    90,
  );
});
