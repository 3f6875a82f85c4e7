import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { CLAIMS, VOLUMES } from '#libs/kube/resources';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { claim, object, podWithClaim } from '../support/manifests.ts';

const TEAM = '/v1/tenants/team';
const vcm = new Instance();
let dev, stranger, volume;

beforeAll(async () => {
  await (await vcm.start()).loadToolbox();
  await vcm.createTenant('team', { budget: { storage: '64Mi' } });
  [dev, stranger] = await Promise.all([vcm.createCluster('team', 'dev'), vcm.createCluster('other', 'dev')]);
});
afterAll(() => vcm.dispose());

const withPolicy = (persistentVolumeReclaimPolicy) => ({ spec: { persistentVolumeReclaimPolicy } });
const expectPhase = (cluster, what, phase) =>
  eventually(async () => expect((await cluster.get(what)).status.phase).toBe(phase));
const expectStorage = (mebibytes) =>
  eventually(async () => expect((await vcm.call('GET', `${TEAM}/usage`)).used.storage).toBe(mebibytes * 2 ** 20));

async function use(cluster, name, script, ...claimed) {
  await cluster.apply(claim(name, ...claimed));
  await cluster.start(podWithClaim(name, name));
  const said = await cluster.sh(name, script);
  await cluster.run(`delete pod ${name} --grace-period=1`);
  return said;
}

test("a claim's size is enforced, and can be raised", async () => {
  const write = (mebibytes) => `dd if=/dev/zero of=/data/big bs=1M count=${mebibytes} 2>&1; rm /data/big`;
  await dev.apply(claim('old', '32Mi'));
  await dev.start(podWithClaim('old', 'old'));
  expect(await dev.sh('old', 'ls -A /data')).toBe('');
  expect(await dev.sh('old', write(31))).not.toContain('No space');
  expect(await dev.sh('old', write(40))).toContain('No space');
  await dev.patch('pvc old', { spec: { resources: { requests: { storage: '64Mi' } } } });
  await eventually(async () => expect((await dev.get('pvc old')).status.capacity.storage).toBe('64Mi'));
  expect(await dev.sh('old', write(60))).not.toContain('No space');
  await dev.sh('old', 'echo precious >/data/note');
  await dev.run('delete pod old');
  volume = (await dev.get('pvc old')).spec.volumeName;
});

test.each([
  ['patch pv VOLUME -p {"spec":{"capacity":{"storage":"1Gi"}}}', 'spec.capacity cannot be changed'],
  ['patch pv VOLUME -p {"spec":{"claimRef":null}}', 'The volume is bound'],
  ['patch pv VOLUME -p {"spec":{"persistentVolumeReclaimPolicy":"Recycle"}}', 'cannot be recycled'],
  ['annotate pv VOLUME vcm.io/mirrored-', 'vcm.io/mirrored cannot be changed'],
  ['patch storageclass standard -p {"allowVolumeExpansion":false}', 'allowVolumeExpansion cannot be changed'],
  ['delete storageclass standard', 'cannot be deleted here'],
  ['label node vcm-node kubernetes.io/arch=other --overwrite', 'label kubernetes.io/arch cannot be changed'],
  ['patch node vcm-node --subresource=status -p {"status":{"capacity":{"cpu":"99"}}}', 'status cannot be changed'],
  ['delete node vcm-node', 'cannot be deleted here'],
])('kubectl %s is refused, since it would be undone', async (command, reason) => {
  await dev.run('label node vcm-node own=label --overwrite');
  expect(await dev.refusal(command.replace('VOLUME', volume))).toContain(reason);
});

test('Retain holds from the moment that it is accepted, and the volume stays its tenant’s, in its budget', async () => {
  const client = await dev.client();
  await client.patch(VOLUMES, { name: volume }, withPolicy('Retain'));
  await client.delete(CLAIMS, { namespace: 'default', name: 'old' });
  await client.close();
  await expectPhase(dev, `pv ${volume}`, 'Released');
  await expectPhase(vcm.super, `pv ${volume}`, 'Released');
  expect(await dev.refusal(`delete pv ${volume}`)).toContain('is retained');
  await dev.apply(claim('more', '1Mi'));
  await eventually(async () => expect(await dev.events('more')).toContain("Over the tenant's budget for storage"));
  await dev.run('delete pvc more');
  await expectStorage(64);
  expect(await stranger.names('pv')).toEqual([]);
  expect(await stranger.refusalToApply(claim('theft', '1Mi', { volumeName: volume }))).toContain(
    'not made for this claim',
  );
});

test('a new claim takes it once its claimRef is removed, though the budget is full, and pays for all of it', async () => {
  await dev.patch(`pv ${volume}`, { spec: { claimRef: null } });
  await expectPhase(dev, `pv ${volume}`, 'Available');
  expect(await use(dev, 'new', 'cat /data/note', '1Mi')).toBe('precious');
  await expectPhase(dev, `pv ${volume}`, 'Bound');
  await expectStorage(64);
});

test('it outlives its cluster, and another of the tenant’s binds it by name', async () => {
  const [next] = await Promise.all([vcm.createCluster('team', 'next'), vcm.call('DELETE', `${dev.path}?wait=120`)]);
  dev = next;
  await expectPhase(dev, `pv ${volume}`, 'Released');
  await expectStorage(64);
  expect(await stranger.names('pv')).toEqual([]);
  await dev.patch(`pv ${volume}`, { spec: { claimRef: { name: 'heir', uid: null } } });
  expect(await use(dev, 'heir', 'cat /data/note', '64Mi', { volumeName: volume })).toBe('precious');
});

test('Delete destroys a released volume, and frees the budget', async () => {
  await dev.run('delete pvc heir');
  await expectPhase(dev, `pv ${volume}`, 'Released');
  await dev.patch(`pv ${volume}`, withPolicy('Delete'));
  await eventually(async () =>
    expect([await dev.names('pv'), readdirSync(join(vcm.dataDir, 'super', 'node', 'volumes'))]).toEqual([[], []]),
  );
  await expectStorage(0);
});

test('a restore gives a claim its retained volume back, and keeps a newer clone whole', async () => {
  const fields = { provisioner: 'vcm.io/local', reclaimPolicy: 'Retain', apiVersion: 'storage.k8s.io/v1' };
  await vcm.super.apply(object('StorageClass', 'keep', fields));
  await eventually(() => dev.get('storageclass keep'));
  await use(dev, 'kept', 'echo then >/data/note', '16Mi', { storageClassName: 'keep' });
  const snapshot = await vcm.snapshot(dev);
  await dev.run('delete pvc kept');
  const source = {
    dataSource: { kind: 'PersistentVolumeClaim', name: 'origin' },
    selector: { matchLabels: { a: 'b' } },
  };
  await dev.apply(claim('clone', '8Mi', source));
  const { spec } = await eventually(() => vcm.super.get(`pvc clone -n ${dev.superName()}`));
  await vcm.operate('POST', `${dev.path}/restore`, { snapshot });
  expect((await dev.get('pvc clone')).spec).toEqual(spec);
  await dev.start(podWithClaim('reader', 'kept'));
  expect(await dev.sh('reader', 'cat /data/note')).toBe('then');
});

test('a tenant that has retained volumes is deleted only with purge, and they go with it', async () => {
  await vcm.call('DELETE', `${dev.path}?wait=120`);
  expect((await vcm.request('DELETE', TEAM)).body.detail).toContain('and 1 retained volume,');
  await vcm.call('DELETE', `${TEAM}?purge=true`);
  await eventually(async () => expect(await vcm.super.names('pv')).toEqual([]));
});
