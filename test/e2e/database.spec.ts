import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
import { openDatabase } from '#libs/db/database';
import * as generated from '#libs/db/generated/client';
import { startPostgres } from '#libs/embedded/postgres';
import { createLogger } from '#libs/runtime/logger';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';

const Prisma = { ...generated.Prisma };
const KEY = 'k'.repeat(32);
const log = createLogger('silent');
const dir = mkdtempSync(join(tmpdir(), 'vcm-test-'));
let postgres, sql, vcm;

beforeAll(async () => {
  postgres = await startPostgres(dir, log);
  sql = new pg.Client(postgres.url);
  await sql.connect();
  vcm = await new Instance({ hasNode: false, env: { DATABASE_URL: postgres.url, VCM_ENCRYPTION_KEY: KEY } }).start();
});

afterAll(async () => {
  await vcm?.dispose();
  await sql.end();
  await postgres[Symbol.asyncDispose]();
  rmSync(dir, { recursive: true });
});

test('the migrations make the columns that the schema describes', async () => {
  const { rows } = await sql.query(
    `SELECT table_name || '.' || column_name AS name FROM information_schema.columns
     WHERE table_schema = 'public' AND table_name <> '_prisma_migrations'`,
  );
  const described = Object.keys(Prisma.ModelName).flatMap((model) =>
    Object.keys(Prisma[`${model}ScalarFieldEnum`]).map((field) => `${model}.${field}`),
  );
  expect(new Set(rows.map(({ name }) => name))).toEqual(new Set(described));
});

test('the database holds no private key, API key or token in the clear', async () => {
  const key = await vcm.createTenant('team');
  const { authorization } = await (await vcm.createCluster('team', 'dev')).connection();
  const tables = [];
  for (const model of Object.keys(Prisma.ModelName)) tables.push((await sql.query(`SELECT * FROM "${model}"`)).rows);
  const everything = JSON.stringify(tables);
  expect(everything).toContain('"name":"dev"');
  for (const secret of ['PRIVATE KEY', key, vcm.adminKey, authorization.slice(-40)]) {
    expect(everything).not.toContain(secret);
  }
});

test('audit entries past the retention limit are removed', async () => {
  const count = async () => (await sql.query('SELECT id FROM "AuditEvent"')).rowCount;
  await vcm.stop();
  const before = await count();
  await sql.query(`UPDATE "AuditEvent" SET at = now() - interval '89 days' - (id = 1)::int * interval '2 days'`);
  await vcm.start();
  await eventually(async () => expect(await count()).toBe(before - 1));
});

test('the embedded Postgres wants its password', async () => {
  const url = new URL(postgres.url);
  url.password = 'wrong';
  await expect(openDatabase(url.href, KEY, log)).rejects.toThrow(/password authentication failed/);
});

test('another encryption key is refused', async () => {
  await expect(openDatabase(postgres.url, 'x'.repeat(32), log)).rejects.toThrow(/encrypted with another key/);
});

test('a database of a newer release is refused', async () => {
  await sql.query(`INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ('1', '', '2999_future')`);
  await expect(openDatabase(postgres.url, KEY, log)).rejects.toThrow(/2999_future, of a newer vcm/);
});
