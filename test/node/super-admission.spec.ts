import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { until } from '#libs/runtime/until';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { claim, container, deployment, ingress, object, pod, podWithClaim, service } from '../support/manifests.ts';
import { startWebhook } from '../support/webhook.ts';
import { writesSince, writesTo } from '../support/writes.ts';

const INJECTION = [
  { op: 'add', path: '/spec/containers/-', value: container({ name: 'injected', command: ['sleep', 'infinity'] }) },
  { op: 'add', path: '/metadata/labels/injected', value: 'yes' },
  { op: 'add', path: '/spec/tolerations/-', value: { key: 'injected', operator: 'Exists' } },
];

const TEMPLATE = '/v1/templates/plain';

const vcm = new Instance();
let old, webhook;

// A 1.33 tenant on a 1.34 super cluster whose admission changes every pod.
beforeAll(async () => {
  await (await vcm.start()).loadToolbox();
  await vcm.call('PUT', TEMPLATE, { tenants: ['*'] });
  old = await vcm.createCluster('team', 'old', { version: '1.33', template: 'plain' });
  webhook = await startWebhook('127.0.0.1', () => INJECTION);
  const limits = [
    {
      type: 'Container',
      default: { cpu: '1', memory: '256Mi' },
      defaultRequest: { cpu: '1m' },
      max: { memory: '1Gi' },
    },
  ];
  await vcm.super.apply(
    object('MutatingWebhookConfiguration', 'inject', webhook.configurationFor('pods')),
    object('LimitRange', `${old.superName()}/limits`, { spec: { limits } }),
  );
  await until('the webhook', async () =>
    (await vcm.super.run('run probe --image=none --dry-run=server -o json')).includes('injected'),
  );
});

afterAll(async () => {
  await webhook.close();
  await vcm.dispose();
});

const copyOf = (name) => vcm.super.get(`pod ${name} -n ${old.superName()}`);

test('the tenant sees its pod as it wrote it', async () => {
  const [{ metadata, status }] = await old.start(pod('plain'));
  expect(await old.run('get --raw /version')).toContain('v1.33.4');
  expect(metadata.labels).toEqual({ app: 'plain' });
  expect(status.qosClass).toBe('BestEffort');
  expect(status.containerStatuses.map(({ name }) => name)).toEqual(['main']);
  expect((await copyOf('plain')).status).toMatchObject({ qosClass: 'Burstable', containerStatuses: [{}, {}] });
  expect(await old.refusal('exec plain -c injected -- true')).toContain('injected');
});

test('an edit goes down, and keeps what admission added', async () => {
  await old.run('label pod plain tier=front app-');
  await eventually(async () =>
    expect((await copyOf('plain')).metadata.labels).toMatchObject({ tier: 'front', injected: 'yes' }),
  );
  const { metadata, spec } = await copyOf('plain');
  expect(metadata.labels.app).toBeUndefined();
  expect(spec.tolerations.map(({ key }) => key)).toContain('injected');
});

test('a refusal shows in the pod’s condition and events, with the tenant’s names', async () => {
  await old.apply(pod('large', { containers: [container({ resources: { limits: { memory: '2Gi' } } })] }));
  await eventually(async () =>
    expect(await old.events('large')).toContain('maximum memory usage per Container is 1Gi'),
  );
  const { message } = await eventually(async () => {
    const { conditions } = (await old.get('pod large')).status;
    expect(conditions).toMatchObject([{ type: 'PodScheduled', status: 'False', reason: 'RefusedBySuperCluster' }]);
    return conditions[0];
  });
  expect(message).not.toContain(old.id);
  await old.run('delete pod large');
});

test('a claim binds, shows its volume, and can be expanded', async () => {
  await old.apply(claim('data'));
  await old.start(podWithClaim('keeper', 'data'));
  await eventually(() => old.patch('pvc data', { spec: { resources: { requests: { storage: '3Gi' } } } }));
  await eventually(async () => {
    const { spec, status } = await old.get('pvc data');
    expect(status).toMatchObject({ phase: 'Bound', capacity: { storage: '3Gi' } });
    expect((await old.get(`pv ${spec.volumeName}`)).spec.capacity.storage).toBe('3Gi');
  });
});

test('a settled cluster causes no write for a minute, even when all of it is synced again', async () => {
  const annotations = { 'example.com/note': 'late' };
  await old.apply(
    object('ConfigMap', 'settings', { data: { a: 'b' } }),
    object('Secret', 'password', { stringData: { c: 'd' } }),
    deployment('web', 2, {
      subdomain: 'web',
      containers: [
        container({ envFrom: [{ configMapRef: { name: 'settings' } }, { secretRef: { name: 'password' } }] }),
      ],
    }),
    service('web', { type: 'NodePort' }),
    ingress('web', 'web.example.com'),
    { ...service('canary'), metadata: { name: 'canary', annotations } },
  );
  await old.run('rollout status deployment/web --timeout=60s');
  await old.run('create poddisruptionbudget web --selector=app=web --max-unavailable=50%');
  await sleep(12_000);
  const [inTenant, inSuper] = [await writesTo(old), await writesTo(vcm.super, { hasKubelet: true })];
  // By itself the syncer looks at settled objects only every five minutes. A new policy makes it look at all of them,
  // and changes one. That one write shows that it has looked, and that its writes are counted.
  await vcm.call('PUT', TEMPLATE, { tenants: ['*'], policy: { allowedAnnotations: Object.keys(annotations) } });
  await sleep(60_000);
  expect((await vcm.super.get(`service canary -n ${old.superName()}`)).metadata.annotations).toMatchObject(annotations);
  expect(inTenant['PUT pods/status']).toBeGreaterThan(0);
  expect(writesSince(inTenant, await writesTo(old))).toEqual({});
  expect(writesSince(inSuper, await writesTo(vcm.super, { hasKubelet: true }))).toEqual({ 'APPLY services': 1 });
});
