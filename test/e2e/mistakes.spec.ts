import { chmodSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';

import { NAMESPACES } from '#libs/kube/resources';
import { CliUser } from '../support/cli-user.ts';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { sqlOf } from '../support/sql.ts';

const TEAM = '/v1/tenants/team';
const vcm = new Instance({ hasNode: false, flags: [] });
const store = join(vcm.dir, 'store');
let dev, user, sql;

beforeAll(async () => {
  mkdirSync(store);
  chmodSync(store, 0o777);
  vcm.options.flags.push(`--snapshot-store=${store}`);
  await vcm.start();
  dev = await vcm.createCluster('team', 'dev');
  user = new CliUser(vcm.dir, { VCM_SERVER: vcm.url, VCM_TOKEN: vcm.adminKey });
  sql = await sqlOf(vcm);
});
afterAll(async () => {
  await sql?.end();
  await vcm.dispose();
});

const apply = (document) =>
  user.attempt('vcm apply -f - --wait 0', {
    input: typeof document === 'string' ? document : JSON.stringify(document),
  });
const cluster = (fields) => ({ kind: 'Cluster', tenant: 'team', name: 'dev', ...fields });

describe('apply', () => {
  test('leaves what others have set, and resets what the file has stopped saying', async () => {
    await apply(cluster({ description: 'old', labels: { a: '1', b: '1' }, ttl: '1d' }));
    await user.run('vcm protect team/dev');
    await vcm.call('PATCH', dev.path, { labels: { a: '1', b: '1', c: '1' }, quota: { pods: 9 } });
    const { stderr } = await apply(cluster({ labels: { a: '2' } }));
    const shown = await vcm.call('GET', dev.path);
    expect([shown.description, shown.labels, shown.quota, shown.deletionProtection, shown.expiresAt]).toEqual([
      '',
      { a: '2', c: '1' },
      { pods: 9 },
      true,
      undefined,
    ]);
    expect(stderr).toMatch(/description is back at its default[^]*does not expire/);
  });

  test('lifts a protection or a limit only when the file says so, and tells', async () => {
    const tenant = (fields) => ({ kind: 'Tenant', name: 'team', ...fields });
    await apply(tenant({ budget: { cpu: 2 } }));
    expect((await apply(tenant())).stderr).toContain('budget.cpu stays 2');
    expect((await vcm.call('GET', TEAM)).budget.cpu).toBe(2);
    expect((await apply(tenant({ budget: {} }))).stderr).toContain('budget.cpu is back at its default, and was 2');
    expect((await vcm.call('GET', TEAM)).budget.cpu).toBe(64);
    expect((await apply(cluster({ deletionProtection: false }))).stderr).toContain('deletionProtection is now false');

    await vcm.call('PUT', '/v1/templates/small', { tenants: ['team'], description: 'By REST' });
    await apply({ kind: 'Template', name: 'small', quota: { cpu: 1 } });
    expect((await apply({ kind: 'Template', name: 'small' })).stderr).toContain('quota stays');
    expect(await vcm.call('GET', '/v1/templates/small')).toMatchObject({
      tenants: ['team'],
      description: 'By REST',
      quota: { cpu: 1 },
    });
  });

  const addOn = (fields) => ({ kind: 'AddOn', name: 'odd', version: '1', ...fields });
  test.each([
    ['a name in capitals', { kind: 'Tenant', name: 'Team-B' }, /"Team-B" is no name. Use 1 to 63 lowercase/],
    ['another snapshot', cluster({ fromSnapshot: 'abcdefghij' }), /fromSnapshot: It cannot be changed/],
    ['millibytes', { kind: 'Tenant', name: 'team', budget: { memory: '512m' } }, /fraction of a byte/],
    ['a cycle', 'kind: Tenant\nname: team\nbudget: &a {x: *a}', /alias refers to something that contains it/],
    [
      'a cycle in a manifest',
      addOn({ manifests: 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: &a {x: *a}' }),
      /manifests: an alias/,
    ],
    ['an archive that is no chart', addOn({ chart: { archive: 'AAAA' } }), /chart.archive: Give a chart/],
  ])('refuses %s in one line', async (_what, document, reason) => {
    const { code, stderr } = await apply(document);
    expect([code, stderr.trim().split('\n')]).toEqual([1, [expect.stringMatching(reason)]]);
  });
});

test("a tenant's waiting requests hold up no other tenant's", async () => {
  const [busy, calm] = [await vcm.createTenant('busy'), await vcm.createTenant('calm')];
  const { id } = await vcm.call('GET', '/v1/tenants/busy');
  await sql.query('SELECT pg_advisory_lock(hashtext($1))', [`keys ${id}`]);
  const burst = Array.from({ length: 400 }, () => vcm.request('POST', '/v1/tenants/busy/keys', { name: 'one' }, busy));
  await eventually(async () =>
    expect((await sql.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount).toBeGreaterThan(0),
  );
  for (let round = 0; round < 20; round++) await vcm.call('GET', '/v1/tenants/calm', undefined, calm);
  await sql.query('SELECT pg_advisory_unlock_all()');
  const counts = Object.groupBy(await Promise.all(burst), ({ status }) => status);
  expect(Object.entries(counts).map(([status, { length }]) => [status, length])).toEqual([
    ['201', 199],
    ['403', 201],
  ]);

  // Slow reads take no lock of ours.
  await sql.query('BEGIN; LOCK "Usage"');
  const reads = Array.from({ length: 30 }, () =>
    vcm.request('GET', '/v1/tenants/busy/metering', undefined, vcm.adminKey),
  );
  await eventually(async () =>
    expect((await sql.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount).toBeGreaterThan(2),
  );
  for (let round = 0; round < 20; round++) await vcm.call('GET', '/v1/tenants/calm', undefined, calm);
  await sql.query('COMMIT');
  expect(new Set((await Promise.all(reads)).map(({ status }) => status))).toEqual(new Set([200]));
});

test('creators at one time get no more namespaces than the budget has, and all of those are synced', async () => {
  await vcm.call('PATCH', TEAM, { budget: { namespaces: 0 } });
  await eventually(() => dev.refusal('create namespace dry --dry-run=server'));
  await vcm.call('PATCH', TEAM, { budget: { namespaces: 30 } });
  await eventually(() => dev.run('create namespace dry --dry-run=server'));
  const client = await dev.client();
  const outcomes = await Promise.allSettled(
    Array.from({ length: 80 }, (_, index) => client.create(NAMESPACES, { metadata: { name: `n${index}` } })),
  );
  await client.close();
  expect(outcomes.filter(({ status }) => status === 'fulfilled')).toHaveLength(30);
  await eventually(async () => expect((await vcm.call('GET', `${dev.path}/namespaces`)).items).toHaveLength(34));
  await eventually(async () => expect((await vcm.call('GET', `${TEAM}/usage`)).used.namespaces).toBe(30));
});

test('a scheduled snapshot that fails shows in the log, a condition, the metrics and the diagnosis, until one succeeds', async () => {
  const makeDue = () => sql.query(`UPDATE "Cluster" SET "snapshotCheckedAt" = now() - interval '2 years'`);
  const failure = async () =>
    (await vcm.call('GET', dev.path)).conditions.find(({ type }) => type === 'SnapshotsReady');
  await vcm.call('PATCH', dev.path, { snapshotPolicy: { schedule: '0 3 1 1 *' } });
  chmodSync(store, 0o555);
  await makeDue();
  await eventually(async () =>
    expect(await failure()).toMatchObject({ status: 'False', message: expect.stringContaining('EACCES') }),
  );
  expect(vcm.log).toContain('A snapshot failed');
  await eventually(async () =>
    expect(await vcm.call('GET', '/metrics')).toMatch(
      /type="SnapshotsReady".* 0\n[^]*vcm_snapshot_failures_total\{reason="schedule"\} 1/,
    ),
  );
  expect((await vcm.call('GET', '/v1/diagnosis')).troubles).toEqual([
    expect.stringContaining('scheduled snapshot failed'),
  ]);
  chmodSync(store, 0o777);
  await makeDue();
  await eventually(async () => expect(await failure()).toBeUndefined());
});

test('a write that finds the disk full says so', async () => {
  // The error that Postgres raises then.
  await sql.query(`CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
    CREATE TRIGGER full_disk BEFORE INSERT ON "Tenant" EXECUTE FUNCTION full_disk()`);
  const { status, body } = await vcm.request('POST', '/v1/tenants', { name: 'more' });
  await sql.query('DROP FUNCTION full_disk CASCADE');
  expect([status, body.detail]).toEqual([507, expect.stringContaining('is full')]);
});

test('the last platform key cannot be revoked', async () => {
  const { status, body } = await vcm.request('DELETE', '/v1/keys/environment');
  expect([status, body.detail]).toEqual([409, expect.stringContaining('lock everyone out')]);
  const { id } = await vcm.call('POST', '/v1/keys', { name: 'spare' });
  expect((await vcm.request('DELETE', `/v1/keys/${id}`)).status).toBe(204);
});

test('a terminal is asked before a delete, and a tenant keeps its snapshots unless it is purged', async () => {
  async function answer(command, reply) {
    const running = user.startOnTerminal(command);
    await running.says(/\[y\/N\]/);
    running.child.stdin.write(`${reply}\n`);
    return running.ended;
  }
  expect(await answer('vcm delete team/dev', '')).toBe(1);
  expect((await vcm.call('GET', dev.path)).phase).toBe('Running');
  expect(await answer('vcm delete team/dev', 'y')).toBe(0);
  expect((await user.attempt('vcm delete tenant team')).stderr).toContain(
    'still has 1 snapshot, which would be destroyed',
  );
  expect((await vcm.call('GET', `${TEAM}/snapshots`)).items).toHaveLength(1);
  expect(await user.startOnTerminal('vcm delete tenant team --purge --yes').ended).toBe(0);
  expect((await vcm.request('GET', TEAM)).status).toBe(404);
});
