import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startPostgres } from '#libs/embedded/postgres';
import { createLogger } from '#libs/runtime/logger';
import { POSTGRES, programPath } from '#setup/programs';
import { output } from '../support/command.ts';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';

const TEAM = '/v1/tenants/team';
const dir = mkdtempSync(join(tmpdir(), 'vcm-test-'));
const dump = join(dir, 'vcm.dump');
let postgres, vcm, dev, later, key, kubectl, member, snapshot, firstKey;

const statusOf = async (...request) => (await vcm.request(...request)).status;
const restoreDump = () =>
  output([programPath(POSTGRES, 'pg_restore'), '--clean', '--if-exists', `--dbname=${postgres.url}`, dump]);

beforeAll(async () => {
  postgres = await startPostgres(dir, createLogger('silent'));
  vcm = await new Instance({
    hasNode: false,
    env: { DATABASE_URL: postgres.url, VCM_ENCRYPTION_KEY: 'k'.repeat(32) },
  }).start();
  await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
  vcm.options.env.VCM_ADMIN_TOKEN = firstKey = vcm.adminKey;
  vcm.adminKey = (await vcm.call('POST', '/v1/keys', { name: 'second' })).key;
  dev = await vcm.createCluster('team', 'dev', { version: '1.33' });
  [key, kubectl] = [await vcm.call('POST', `${TEAM}/keys`, { name: 'ci' }), await vcm.kubectlFor(dev.path)];
  member = await vcm.call('POST', `${TEAM}/members`, { subject: 'a@example.com', role: 'admin' });
  await vcm.call('PATCH', TEAM, { namespaces: ['gitops'] });

  // The dump has a restore under way, and an expiry.
  await vcm.call('POST', `${dev.path}/restore`, { snapshot: await vcm.snapshot(dev) });
  const { expiresAt } = await vcm.call('PATCH', dev.path, { ttl: 15 });
  await output([programPath(POSTGRES, 'pg_dump'), '--format=custom', `--file=${dump}`, postgres.url]);
  const { phase } = await vcm.call('PATCH', dev.path, { ttl: null, deletionProtection: true });
  if (phase !== 'Updating') throw new Error('The restore ended before the dump did');
  await vcm.operate('GET', dev.path);

  await dev.run('create configmap newer');
  await vcm.operate('PATCH', dev.path, { version: '1.34' });
  snapshot = await vcm.snapshot(dev);
  later = await vcm.createCluster('later', 'dev');
  await later.run('create configmap kept');
  await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 1 });
  await eventually(async () => assert.match(await vcm.call('GET', '/metrics'), /^vcm_pool_ready\S* 1$/m));
  await setTimeout(Math.max(0, Date.parse(expiresAt) - Date.now() + 1));
  await vcm.call('PATCH', TEAM, { namespaces: [] });
  await vcm.call('PATCH', `${TEAM}/members/${member.id}`, { role: 'view' });
  await vcm.call('DELETE', kubectl.location);
  await vcm.call('DELETE', `${TEAM}/keys/${key.id}`);
  await vcm.call('DELETE', '/v1/keys/environment');
  await vcm.stop('SIGKILL');
  await restoreDump();
  await vcm.start();
}, 300_000);

afterAll(async () => {
  await vcm?.dispose();
  await postgres[Symbol.asyncDispose]();
  rmSync(dir, { recursive: true });
});

test('what was revoked stays revoked', async () => {
  expect(await statusOf('GET', TEAM, undefined, key.key)).toBe(401);
  expect(await statusOf('GET', TEAM, undefined, firstKey)).toBe(401);
  expect(vcm.log).toContain('VCM_ADMIN_TOKEN holds a key that was revoked');
  expect(await kubectl.refusal('get --raw /api')).toContain('revoked');
  expect((await vcm.call('GET', `${TEAM}/members`)).items).toMatchObject([{ role: 'view' }]);
  expect((await vcm.call('GET', TEAM)).namespaces).toEqual([]);
});

test('nothing expires, no restore is replayed, and no upgrade is undone', async () => {
  const shown = await vcm.call('GET', `${dev.path}?wait=90`);
  expect(shown).toMatchObject({
    phase: 'Running',
    version: '1.34',
    deletionProtection: true,
    operation: { type: 'upgrade', state: 'Succeeded' },
  });
  expect(shown.expiresAt).toBeUndefined();
  expect(await dev.names('configmaps')).toContain('newer');
});

test('a newer tenant, cluster and snapshot are there, and the diagnosis tells what has happened', async () => {
  expect(await vcm.call('GET', `${later.path}?wait=90`)).toMatchObject({ id: later.id, phase: 'Running' });
  expect(await (await vcm.kubectlFor(later.path)).names('configmaps')).toContain('kept');
  expect((await vcm.call('GET', `${TEAM}/snapshots/${snapshot}`)).state).toBe('Ready');
  expect((await vcm.call('GET', '/v1/diagnosis')).troubles).toEqual([expect.stringContaining('an older copy')]);
});

test("the pool's newer control plane is torn down", async () => {
  const ofClusters = async () => (await vcm.super.names('namespaces')).filter((name) => /^vc-[^-]+$/.test(name));
  await eventually(async () => expect((await ofClusters()).sort()).toEqual([`vc-${dev.id}`, `vc-${later.id}`].sort()));
  expect((await vcm.call('GET', '/v1/diagnosis')).orphans).toEqual([]);
});

test('the same holds when the database goes back under a vcm that runs', async () => {
  await output([
    programPath(POSTGRES, 'pg_restore'),
    '--clean',
    '--if-exists',
    '--single-transaction',
    `--dbname=${postgres.url}`,
    dump,
  ]);
  await eventually(async () => expect(await statusOf('GET', TEAM, undefined, key.key)).toBe(401));
  await eventually(async () => expect(await dev.names('configmaps')).toContain('newer'));
  expect(await vcm.call('GET', `${dev.path}?wait=90`)).toMatchObject({
    phase: 'Running',
    version: '1.34',
    deletionProtection: true,
  });
});
