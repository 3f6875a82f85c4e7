import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { HELPER_IMAGE } from '#libs/embedded/node/images';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { container, object, pod } from '../support/manifests.ts';
import { expectPrivateImagesKept } from '../support/private-images.ts';
import { startWebhook } from '../support/webhook.ts';

const lender = new Instance();
const flags = [`--super-kubeconfig=${lender.super.kubeconfig}`, `--helper-image=${HELPER_IMAGE}`];
const vcm = new Instance({ flags });
let webhook, first, second;

beforeAll(async () => {
  await (await lender.start()).loadToolbox();
  await lender.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
  // Its policies then select no pod, as if nothing enforced them.
  webhook = await startWebhook('127.0.0.1', () => [
    { op: 'add', path: '/spec/podSelector', value: { matchLabels: { no: 'pod' } } },
  ]);
  const { webhooks } = webhook.configurationFor('networkpolicies');
  webhooks[0].rules[0].apiGroups = ['networking.k8s.io'];
  await lender.super.apply(object('MutatingWebhookConfiguration', 'open', { webhooks }));
  await vcm.start();
  await vcm.createTenant('second');
  first = await vcm.createCluster('first', 'dev');
});
afterAll(async () => {
  await vcm.dispose();
  await Promise.all([lender.dispose(), webhook.close()]);
});

async function restart(...more) {
  await vcm.stop();
  vcm.options.flags = [...flags, ...more];
  await vcm.start();
}

test('a second tenant gets no cluster while NetworkPolicy is not enforced, and the first goes on', async () => {
  await eventually(async () => {
    const { status, body } = await vcm.request('POST', '/v1/tenants/second/clusters', { name: 'dev' });
    expect([status, body.detail]).toEqual([
      409,
      expect.stringMatching(/Test traffic got through.*--allow-open-network/),
    ]);
  });
  expect((await vcm.call('GET', '/v1/diagnosis')).troubles).toEqual([expect.stringContaining('Only one tenant')]);
  expect(await vcm.call('GET', '/metrics')).toMatch(/^vcm_network_policy_enforced\S* 0$/m);
  await vcm.call('POST', '/v1/tenants/first/clusters', { name: 'more' });
  await vcm.call('DELETE', '/v1/tenants/first/clusters/more');
  await first.start(pod('web'));
});

test('it gets one with --allow-open-network, and without once the probe passes', async () => {
  await restart('--allow-open-network');
  second = await vcm.createCluster('second', 'dev');
  await lender.super.run('delete mutatingwebhookconfiguration open');
  await restart();
  await eventually(() => vcm.call('POST', '/v1/tenants/second/clusters', { name: 'more' }));
  await vcm.call('DELETE', '/v1/tenants/second/clusters/more');
  await eventually(async () =>
    expect((await lender.super.names('namespaces')).filter((name) => name.includes('probe'))).toEqual([]),
  );
});

test("the syncer keeps a private image from other tenants' pods, those that were waiting for it too", async () => {
  const policyOf = async (name) =>
    (await lender.super.get(`pod ${name} -n ${second.superName()}`)).spec.containers[0].imagePullPolicy;
  await expectPrivateImagesKept(lender, first, second, {
    async beforePull(image) {
      await second.apply(pod('waiting', { containers: [container({ image, imagePullPolicy: 'Never' })] }));
      await eventually(async () => expect(await second.events('waiting')).toContain('not present'));
    },
    async onceRefused() {
      expect(await policyOf('never')).toBe('Always');
      await eventually(async () => expect(await second.names('pods')).not.toContain('waiting'));
    },
  });
});
