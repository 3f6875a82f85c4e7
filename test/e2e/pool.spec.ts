import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';

const CLUSTERS = '/v1/tenants/team/clusters';

const vcm = new Instance({ hasNode: false, keepsPool: true });

beforeAll(async () => {
  await vcm.start();
  await vcm.createTenant('team');
});
afterAll(() => vcm.dispose());

const started = () => readdirSync(join(vcm.dataDir, 'clusters'));

async function unclaimed() {
  const owned = (await vcm.call('GET', '/v1/clusters')).items.map(({ id }) => id);
  return started().filter((id) => !owned.includes(id));
}

test('one cluster of the default version waits, unseen, and a create is Running in its first answer', async () => {
  await vcm.poolIsFull();
  const [waiting, ...others] = await unclaimed();
  expect([others, (await vcm.call('GET', '/v1/clusters')).items]).toEqual([[], []]);
  const created = await vcm.call('POST', CLUSTERS, { name: 'first', labels: { a: 'b' } });
  expect(created).toMatchObject({ id: waiting, name: 'first', phase: 'Running', labels: { a: 'b' } });
  await (await vcm.kubectlFor(`${CLUSTERS}/first`)).run('create configmap mine');
});

test('creates while it refills each get a cluster of their own', async () => {
  await eventually(async () => expect(await unclaimed()).toHaveLength(1));
  const [refilling] = await unclaimed();
  const ids = (await Promise.all(['a', 'b', 'c'].map((name) => vcm.createCluster('team', name)))).map(({ id }) => id);
  expect(new Set(ids).size).toBe(3);
  expect(ids).toContain(refilling);
});

test('a create that is refused takes nothing, and a deleted cluster never comes back', async () => {
  await vcm.poolIsFull();
  const before = await unclaimed();
  expect((await vcm.request('POST', CLUSTERS, { name: 'first' })).status).toBe(409);
  await vcm.call('DELETE', `${CLUSTERS}/first?wait=60`);
  expect(await unclaimed()).toEqual(before);
  expect(await (await vcm.createCluster('team', 'first')).names('configmaps')).not.toContain('mine');
});

test('each version has a size of its own', async () => {
  await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
  await vcm.call('PATCH', '/v1/versions/1.33', { poolSize: 2 });
  await vcm.poolIsFull(2);
  const waiting = await eventually(async () => {
    expect(await unclaimed()).toHaveLength(2);
    return unclaimed();
  });
  expect(waiting).not.toContain((await vcm.createCluster('team', 'new')).id);
  expect(waiting).toContain((await vcm.createCluster('team', 'old', { version: '1.33' })).id);
});
