import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import pg from 'pg';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import { openDatabase } from '#libs/db/database';
import * as generated from '#libs/db/generated/client';
import { stateOf } from '#libs/domain/lifecycle';
import { Cipher } from '#libs/pki/cipher';
import { createClusterKeys } from '#libs/pki/cluster-keys';
import { ROOT } from '#setup/root';
import { TestClock } from '../support/clock.ts';
import { eventually } from '../support/eventually.ts';
import { KEY, log, Postgres, releaseOf } from './postgres.ts';
import { HALF_LOADED, SimulatedManager } from './simulated-manager.ts';

const Prisma = { ...generated.Prisma };
const FOLDER = join(ROOT, 'prisma', 'migrations');
const MIGRATIONS = readdirSync(FOLDER)
  .filter((name) => /^\d/.test(name))
  .sort();
// Those of the release f0a8bb2.
const RELEASED = MIGRATIONS.slice(0, 4);

const postgres = new Postgres();
beforeAll(() => postgres.start());
afterAll(() => postgres.stop());

const open = async (url) => (await openDatabase(url, KEY, log))[Symbol.asyncDispose]();

const record = (sql, name, finished = 'now()') =>
  sql.query(
    `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at) VALUES (gen_random_uuid(), '', $1, ${finished})`,
    [name],
  );

async function releasedDatabase() {
  const place = await postgres.empty();
  await place.sql
    .query(`CREATE TABLE _prisma_migrations (id VARCHAR(36) PRIMARY KEY, checksum TEXT, finished_at TIMESTAMPTZ,
    migration_name TEXT, rolled_back_at TIMESTAMPTZ, applied_steps_count INTEGER)`);
  for (const name of RELEASED) {
    await place.sql.query(readFileSync(join(FOLDER, name, 'migration.sql'), 'utf8'));
    await record(place.sql, name);
  }
  return place;
}

test('the migrations make the columns that the schema describes', async () => {
  await using vcm = await postgres.installation();
  const { rows } = await vcm.sql.query(
    `SELECT table_name || '.' || column_name AS name FROM information_schema.columns
     WHERE table_schema = 'public' AND table_name <> '_prisma_migrations'`,
  );
  const described = Object.keys(Prisma.ModelName).flatMap((model) =>
    Object.keys(Prisma[`${model}ScalarFieldEnum`]).map((field) => `${model}.${field}`),
  );
  expect(new Set(rows.map(({ name }) => name))).toEqual(new Set(described));
});

test('a wrong password, another encryption key and a database of a newer release are refused', async () => {
  await using vcm = await postgres.installation();
  await expect(open(Object.assign(new URL(vcm.url), { password: 'wrong' }).href)).rejects.toThrow(
    /password authentication failed/,
  );
  await expect(openDatabase(vcm.url, 'x'.repeat(32), log)).rejects.toThrow(/encrypted with another key/);
  await record(vcm.sql, '2999_future', 'NULL');
  await expect(open(vcm.url)).rejects.toThrow(/2999_future, of a newer vcm/);
});

test.each([
  ['failed', 'NULL'],
  ['was rolled back', 'now()'],
])('a migration that %s earlier is applied', async (_what, rolledBack) => {
  await using place = await releasedDatabase();
  await record(place.sql, MIGRATIONS[4], 'NULL');
  await place.sql.query(`UPDATE _prisma_migrations SET rolled_back_at = ${rolledBack} WHERE finished_at IS NULL`);
  await open(place.url);
  await open(place.url);
  const { rows } = await place.sql.query(
    'SELECT migration_name FROM _prisma_migrations WHERE rolled_back_at IS NULL ORDER BY 1',
  );
  expect(rows.map((row) => row.migration_name)).toEqual(MIGRATIONS);
  expect((await place.sql.query('SELECT FROM "PrivateImage"')).rowCount).toBe(0);
});

test('one that failed half-way is refused by name, and nothing is changed', async () => {
  await using place = await releasedDatabase();
  await record(place.sql, MIGRATIONS[5], 'NULL');
  await place.sql.query('CREATE TABLE "Operation" ()');
  await expect(open(place.url)).rejects.toThrow(new RegExp(`${MIGRATIONS[5]} failed.*already exists.*unfinished`));
  await expect(place.sql.query('SELECT FROM "PrivateImage"')).rejects.toThrow(/does not exist/);
});

test("a migration is bound by neither our time limit on queries nor the server's", async () => {
  await using place = await releasedDatabase();
  await place.sql.query(`ALTER DATABASE ${new URL(place.url).pathname.slice(1)} SET statement_timeout = '1s'`);
  await place.sql.query('BEGIN; LOCK "Cluster"');
  const query = jest.spyOn(pg.Client.prototype, 'query');
  place.defer(() => query.mockRestore());
  const opening = open(place.url);
  const hasWaited = `SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query_start < now() - interval '1.2 seconds'`;
  await eventually(async () => expect((await postgres.admin.query(hasWaited)).rowCount).toBe(1), 10);
  const migrating = query.mock.contexts[query.mock.calls.findIndex(([text]) => text.includes('ALTER TABLE'))];
  await place.sql.query('COMMIT');
  await opening;
  expect(migrating.connectionParameters.query_timeout).toBeFalsy();
});

test('what was under way in a released database goes on to its end', async () => {
  await using place = await releasedDatabase();
  const { sql } = place;
  const [old, target] = [releaseOf(33), releaseOf(34)];
  const origin = { ...old, templateName: null, addOns: {} };
  await sql.query(`INSERT INTO "Tenant" (id, name) VALUES ('t', 'team');
    INSERT INTO "ClusterVersion" (name, release) VALUES ('1.33', '1.33.0'), ('1.34', '1.34.0')`);
  const addSnapshot = (id, clusterId, state) =>
    sql.query(
      `INSERT INTO "Snapshot" (id, "tenantId", "clusterId", "clusterName", reason, state, origin) VALUES ($1, 't', $2, $2, 'manual', $3, $4)`,
      [id, clusterId, state, origin],
    );
  const running = (type, step, more) => ({ operation: { type, step, state: 'Running', ...more } });
  const undone = { target, failure: 'It did not come up', snapshot: 'safety', safetySnapshot: 'safety' };
  const [order, asleep] = [
    { stopWorkloads: true, force: false },
    { ControlPlaneReady: { status: false, reason: 'Asleep' } },
  ];
  // Each with the state, data and release that it must come to, and its operations.
  const CASES = {
    upgrading: [running('upgrade', 'Upgrade', { target }), 'Running own 1.34.0', 'upgrade Succeeded'],
    undoing: [running('upgrade', 'Stop', undone), 'Running own 1.33.0', 'upgrade Failed'],
    rewinding: [running('upgrade', 'Load', undone), 'Running safe 1.33.0', 'restore Failed'],
    restoring: [
      running('restore', 'SafetySnapshot', { snapshot: 'wanted' }),
      'Running wanted 1.33.0',
      'restore Succeeded',
    ],
    loading: [
      running('restore', 'StopPods', { snapshot: 'half', isHalfLoaded: true }),
      'Running wanted 1.33.0',
      'restore Succeeded',
    ],
    copying: [running('restore', 'Load', { snapshot: 'foreign' }), 'Running foreign 1.33.0', 'copy Succeeded'],
    orphaned: [
      running('restore', 'Load', { snapshot: 'gone', safetySnapshot: 'safety' }),
      'Running safe 1.33.0',
      'restore Failed',
    ],
    hopeless: [running('restore', 'Load', { snapshot: 'gone' }), 'Failed own 1.33.0', 'restore Failed'],
    rotating: [running('rotate', 'ReplaceKeys', { overlapSeconds: 60 }), 'Running own 1.33.0', 'rotate Succeeded'],
    ended: [
      { operation: { type: 'restore', step: 'ReissueTokens', state: 'Failed', isHalfLoaded: true } },
      'Running own 1.33.0',
      'restore Failed',
    ],
    drowsy: [{ sleep: order }, 'Asleep own 1.33.0', 'sleep Succeeded'],
    asleep: [{ sleep: order, conditions: asleep }, 'Asleep own 1.33.0', 'snapshot Succeeded'],
    plain: [{}, 'Running own 1.33.0', ''],
  };
  for (const [id, [{ operation, sleep, conditions = {} }]] of Object.entries(CASES)) {
    const keys = new Cipher(KEY).encrypt(id, await createClusterKeys(id));
    await sql.query(
      `INSERT INTO "Cluster" (id, name, "tenantId", "versionName", release, keys, operation, sleep, conditions, "sleepPolicy")
       VALUES ($1, $1, 't', '1.33', '1.33.0', $2, $3, $4, $5, '{"afterIdle": null}')`,
      [
        id,
        keys,
        operation && { id: `of-${id}`, startedAt: '2027-01-01T00:00:00.000Z', ...operation },
        sleep,
        conditions,
      ],
    );
  }
  await addSnapshot('pending', 'asleep', 'Pending');
  await addSnapshot('of-restoring', 'restoring', 'Pending');
  await addSnapshot('foreign', 'plain', 'Ready');
  await addSnapshot('safety', 'rewinding', 'Ready');
  await addSnapshot('wanted', 'restoring', 'Ready');
  await addSnapshot('half', 'loading', 'Ready');

  const clock = new TestClock();
  const database = place.use(await openDatabase(place.url, KEY, log, clock));
  const manager = new SimulatedManager({
    database,
    clock,
    directory: place.use(await ClusterDirectory.open(database)),
  });
  const { data, files, violations } = manager.machine;
  for (const id of Object.keys(CASES))
    data.set(id, ['rewinding', 'loading', 'orphaned'].includes(id) ? HALF_LOADED : 'own');
  for (const [id, content] of Object.entries({ foreign: 'foreign', safety: 'safe', wanted: 'wanted', half: 'wanted' }))
    files.set(id, content);
  await manager.settle();

  const outcomes = {};
  for (const cluster of await database.clusters.load()) {
    const { id, release } = cluster;
    const history = await database.operations.page(id, { limit: 10 });
    outcomes[id] = [
      `${stateOf(cluster)} ${data.get(id)} ${release}`,
      history.map(({ kind, state }) => `${kind} ${state}`).join(),
    ];
  }
  expect(outcomes).toEqual(Object.fromEntries(Object.entries(CASES).map(([id, [, ...outcome]]) => [id, outcome])));
  expect([violations, files.get('pending'), files.get('of-restoring')]).toEqual([[], 'own', 'own']);
});
