import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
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
