import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { object } from '../support/manifests.ts';
import { Platform } from '../support/platform.ts';

const CLUSTERS = '/v1/tenants/team/clusters';
const platform = new Platform();
let vcm, dev;

beforeAll(async () => {
  await platform.start();
  vcm = await platform.instance().start();
  dev = await vcm.createCluster('team', 'dev');
  await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
}, 400_000);
afterAll(() => platform.dispose());

const expectReason = (name, reason, message) =>
  eventually(async () =>
    expect((await vcm.call('GET', `${CLUSTERS}/${name}`)).conditions[0]).toMatchObject({
      reason,
      message: expect.stringMatching(message),
    }),
  );

test('a cluster sleeps without a pod, and wakes with its data', async () => {
  await dev.apply(object('ConfigMap', 'kept'));
  await vcm.call('POST', `${dev.path}/sleep?wait=60`);
  await eventually(async () => expect(await vcm.super.names(`pods -n vc-${dev.id}`)).toEqual([]));
  expect(await dev.names('configmaps')).toContain('kept');
});

test('a restart of vcm leaves the control plane running, and a lost Secret is put back', async () => {
  const uid = async () => (await vcm.super.get(`pod control-plane-0 -n vc-${dev.id}`)).metadata.uid;
  const before = await uid();
  await vcm.stop();
  await vcm.start();
  await dev.run('create service clusterip after --tcp=80');
  expect(await uid()).toBe(before);
  await vcm.super.run(`delete secret/control-plane pod/control-plane-0 -n vc-${dev.id} --wait=false`);
  await eventually(async () => {
    expect(await uid()).not.toBe(before);
    expect(await dev.names('configmaps')).toContain('kept');
  }, 90);
});

test('the conditions say when there is no image, no volume or no room', async () => {
  await vcm.call('POST', CLUSTERS, { name: 'imageless', version: '1.32' });
  await expectReason('imageless', 'NoImage', /cannot get the image vcm.test\/kube-apiserver:v1.32/);
  await vcm.super.run('annotate storageclass standard storageclass.kubernetes.io/is-default-class-');
  await vcm.call('POST', CLUSTERS, { name: 'diskless' });
  await expectReason('diskless', 'NoVolume', /no storage class is set/);
  await vcm.super.run('cordon vcm-node');
  await vcm.super.run('annotate storageclass standard storageclass.kubernetes.io/is-default-class=true');
  await vcm.call('POST', CLUSTERS, { name: 'homeless' });
  await expectReason('homeless', 'NoRoom', /unschedulable/);
  await vcm.super.run('uncordon vcm-node');
  expect((await vcm.call('GET', `${CLUSTERS}/homeless?wait=90`)).phase).toBe('Running');
}, 300_000);

test('the other driver is refused while there are clusters', async () => {
  await vcm.stop();
  const { stderr } = await vcm.cli([...vcm.upArguments(), '--driver=process']);
  expect(stderr).toContain('are run by the kubernetes driver');
});
