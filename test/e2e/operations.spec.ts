import { readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Instance } from '../support/instance.ts';
import { sqlOf } from '../support/sql.ts';

const TEAM = '/v1/tenants/team';
const vcm = new Instance({ hasNode: false });
let dev;

beforeAll(async () => {
  dev = await (await vcm.start()).createCluster('team', 'dev');
  await dev.run('create configmap kept');
});
afterAll(() => vcm.dispose());

const operationsOf = async (path, query = '') => vcm.call('GET', `${path}/operations${query}`);

test('a copy whose snapshot loses its file fails for good, says why, and holds nothing up', async () => {
  const snapshot = await vcm.snapshot(dev);
  const store = join(vcm.dataDir, 'snapshots');
  const file = join(
    store,
    readdirSync(store).find((name) => name.includes(snapshot)),
  );
  const path = `${TEAM}/clusters/copy`;
  // The manager records a step before it takes it, so this holds it back.
  const sql = await sqlOf(vcm);
  await sql.query("SELECT pg_advisory_lock(hashtext('checkpoints'))");
  await vcm.call('POST', `${TEAM}/clusters`, { name: 'copy', fromSnapshot: snapshot });
  renameSync(file, `${file}.away`);
  await sql.end();
  await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 1 });

  const message = expect.stringContaining(
    `The snapshot ${snapshot} is damaged or missing: The snapshot store has no file`,
  );
  expect(await vcm.call('GET', `${path}?wait=40`)).toMatchObject({
    phase: 'Failed',
    operation: { type: 'restore', state: 'Failed', message },
  });
  expect((await operationsOf(path)).items).toMatchObject([{ kind: 'copy', state: 'Failed', step: 'Load', message }]);
  expect((await vcm.call('GET', '/v1/diagnosis')).troubles).toEqual([message]);
  await vcm.poolIsFull();
  await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
  const copy = await vcm.kubectlFor(path);
  expect(await copy.refusal('get --raw /readyz')).toContain('The cluster has failed');
  expect(await vcm.request('POST', `${path}/sleep`)).toMatchObject({ status: 409, body: { detail: message } });

  renameSync(`${file}.away`, file);
  await vcm.operate('POST', `${path}/restore`, { snapshot });
  expect(await copy.names('configmaps')).toContain('kept');
  await vcm.call('DELETE', path);
});

test('a snapshot cannot be deleted while it is being restored', async () => {
  const snapshot = await vcm.snapshot(dev);
  const remove = () => vcm.request('DELETE', `${TEAM}/snapshots/${snapshot}`);
  await vcm.call('POST', `${dev.path}/restore`, { snapshot });
  expect(await remove()).toMatchObject({ status: 409, body: { detail: expect.stringContaining('An operation uses') } });
  expect(await vcm.call('GET', `${dev.path}?wait=90`)).toMatchObject({
    phase: 'Running',
    operation: { state: 'Succeeded' },
  });
  expect((await remove()).status).toBe(204);
});

test('operations are listed newest first, with who asked, by REST and by the CLI', async () => {
  const key = await vcm.createKey('team', 'edit');
  await vcm.call('POST', `${dev.path}/sleep?wait=60`, {}, key);
  const { items } = await vcm.call('GET', `${dev.path}/operations`, undefined, await vcm.createKey('team', 'view'));
  expect(items.map(({ kind, state }) => `${kind} ${state}`)).toEqual(
    ['sleep', 'restore', 'snapshot', 'snapshot'].map((kind) => `${kind} Succeeded`),
  );
  expect(items[0].requestedBy).toBe(`key:${key.split('_')[1]}`);
  const first = await operationsOf(dev.path, '?limit=3');
  expect([...first.items, ...(await operationsOf(dev.path, `?after=${first.next}`)).items]).toEqual(items);
  expect((await vcm.request('GET', `${dev.path}/operations`, undefined, await vcm.createTenant('other'))).status).toBe(
    403,
  );

  const { stdout } = await vcm.cli(['get', 'operations', 'team/dev']);
  expect(stdout.split('\n')[1]).toMatch(new RegExp(`^team/dev/${items[0].id} +sleep +Succeeded`));
});

test.each([
  ['cluster', `${TEAM}/clusters/dev`, 'Cluster', { description: 'changed' }],
  ['tenant', '/v1/tenants/raced', 'Tenant', { budget: { cpu: 1 } }],
  ['template', '/v1/templates/raced', 'Template', { tenants: ['*'], description: 'changed' }],
])('of a change and a deletion of a %s with one ETag, exactly one wins', async (_kind, path, table, change) => {
  if (table !== 'Cluster') await vcm.call('PUT', path, table === 'Template' ? { tenants: ['*'] } : {});
  const headers = { 'if-match': (await vcm.request('GET', path)).headers.get('etag') };
  const sql = await sqlOf(vcm);
  await using _connection = { [Symbol.asyncDispose]: () => sql.end() };
  // Both read the row as it was, and then wait to write it, the change first.
  await sql.query(`BEGIN; SELECT FROM "${table}" WHERE name = '${path.split('/').at(-1)}' FOR UPDATE`);
  const changing = vcm.request('PUT', path, change, undefined, headers);
  while (!(await sql.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount);
  const deleting = vcm.request('DELETE', path, undefined, undefined, headers);
  await sql.query('SELECT pg_sleep(0.3); COMMIT');
  expect([(await changing).status, (await deleting).status]).toEqual([200, 412]);
});
