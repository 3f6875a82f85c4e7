import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { zstdDecompressSync } from 'node:zlib';
import { S3 } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Cipher } from '#libs/pki/cipher';
import { programPath, SEAWEEDFS } from '#setup/programs';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { processesIn } from '../support/processes.ts';

const TEAM = '/v1/tenants/team';
const AWS = {
  AWS_ENDPOINT_URL: 'http://127.0.0.1:8333',
  AWS_ACCESS_KEY_ID: 'tester',
  AWS_SECRET_ACCESS_KEY: 'of-the-tests',
};
const KEY = 'k'.repeat(32);
const ZSTD_MAGIC = Buffer.from('28b52ffd', 'hex');
const vcm = new Instance({ hasNode: false, env: { ...AWS, VCM_ENCRYPTION_KEY: KEY } });
let dev, first;

beforeAll(async () => {
  await vcm.start();
  await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
  dev = await vcm.createCluster('team', 'dev', { version: '1.32' });
  await dev.run('create configmap note --from-literal=a=plainly-readable');
  first = (await vcm.cli(['snapshot', 'team/dev'])).stdout.trim();
});
afterAll(() => vcm.dispose());

const fileOf = (id) => join(vcm.dataDir, 'snapshots', `${id}.vcm-snapshot`);

/** Compression hides text from a search as well as encryption does, so it is undone. */
function textIn(bytes) {
  const at = bytes.indexOf(ZSTD_MAGIC);
  try {
    return at < 0 ? bytes.toString() : bytes.toString() + zstdDecompressSync(bytes.subarray(at)).toString();
  } catch {
    // Random bytes may have the mark too.
    return bytes.toString();
  }
}

test('a skipped minor and a downgrade are refused, with the path to take', async () => {
  expect((await vcm.request('PATCH', dev.path, { version: '1.34' })).body.detail).toContain(
    'Upgrade to 1.33, then 1.34',
  );
  await vcm.operate('PATCH', dev.path, { version: '1.33' });
  expect((await vcm.request('PATCH', dev.path, { version: '1.32' })).body.detail).toContain(
    'Restore a snapshot that was taken on 1.32',
  );
  expect(await vcm.operate('POST', `${dev.path}/restore`, { snapshot: first })).toMatchObject({ version: '1.32' });
});

test('a snapshot is encrypted, and one that is damaged or newer is refused before anything is touched', async () => {
  const whole = readFileSync(fileOf(first), 'utf8');
  expect(JSON.parse(whole.split('\n')[0])).toEqual({ kind: 'vcm snapshot', format: 1, id: first });
  const lines = whole.trimEnd().split('\n').slice(1);
  const withKey = (key) =>
    lines.map((line, index) => textIn(new Cipher(key).decryptBytes(`${first} ${index + 1}`, line)));
  const withoutKey = [whole, ...whole.split(/[.\n]/).map((part) => textIn(Buffer.from(part, 'base64url')))];
  for (const words of ['secretsKey', 'registry', 'plainly']) {
    expect([words, withoutKey.join().includes(words)]).toEqual([words, false]);
    expect([words, withKey(KEY).join().includes(words)]).toEqual([words, true]);
  }
  expect(() => withKey('x'.repeat(32))).toThrow('unable to authenticate');
  const before = await vcm.call('GET', dev.path);
  const flipped = `${whole.slice(0, 500)}${whole[500] === 'A' ? 'B' : 'A'}${whole.slice(501)}`;
  for (const [text, message] of [
    [flipped, /checksum/],
    [whole.slice(0, -200), /checksum/],
    ['', /missing/],
    [whole.replace('"format":1', '"format":2'), /newer vcm/],
  ]) {
    writeFileSync(fileOf(first), text);
    expect(await vcm.request('POST', `${dev.path}/restore`, { snapshot: first })).toMatchObject({
      status: 422,
      body: { detail: expect.stringMatching(message) },
    });
  }
  writeFileSync(fileOf(first), whole);
  expect(await vcm.call('GET', dev.path)).toEqual(before);
});

test("another tenant's snapshot cannot be used", async () => {
  const key = await vcm.createTenant('other');
  expect(
    (await vcm.request('POST', '/v1/tenants/other/clusters', { name: 'theft', fromSnapshot: first }, key)).status,
  ).toBe(404);
});

test('an etcd that does not start is discarded on request', async () => {
  await vcm.call('POST', `${dev.path}/sleep?wait=60`);
  writeFileSync(join(vcm.dataDir, 'clusters', dev.id, 'etcd', 'member', 'snap', 'db'), 'x'.repeat(100_000));
  await vcm.operate('POST', `${dev.path}/restore`, { snapshot: first, discardData: true });
  expect((await dev.get('configmap note')).data.a).toBe('plainly-readable');
});

test('snapshots go to S3 on a schedule, also while the cluster sleeps, and older ones stay readable', async () => {
  const dir = join(vcm.dir, 'weed');
  mkdirSync(dir);
  const flags = [
    'server',
    '-s3',
    `-dir=${dir}`,
    '-ip=127.0.0.1',
    '-master.volumeSizeLimitMB=16',
    '-volume.max=20',
    '-master.telemetry=false',
    '-volume.minFreeSpace=0',
  ];
  const weed = spawn('setpriv', ['--pdeathsig=KILL', programPath(SEAWEEDFS, 'weed'), ...flags], {
    cwd: dir,
    env: { ...process.env, ...AWS },
    stdio: 'ignore',
  });
  const credentials = { accessKeyId: AWS.AWS_ACCESS_KEY_ID, secretAccessKey: AWS.AWS_SECRET_ACCESS_KEY };
  const s3 = new S3({ endpoint: AWS.AWS_ENDPOINT_URL, region: 'us-east-1', forcePathStyle: true, credentials });
  const stored = async () => ((await s3.listObjectsV2({ Bucket: 'backups' })).Contents ?? []).map(({ Key }) => Key);
  const scheduled = async () =>
    (await vcm.call('GET', `${dev.path}/snapshots`)).items.filter(({ reason }) => reason === 'schedule');
  try {
    await vcm.call('POST', `${dev.path}/sleep?wait=60`);
    await eventually(() => s3.createBucket({ Bucket: 'backups' }));
    await vcm.stop();
    vcm.options.flags = ['--snapshot-store=s3://backups/of/vcm'];
    await vcm.start();
    await vcm.call('PATCH', dev.path, { snapshotPolicy: { schedule: '* * * * *', keep: 1 } });
    await eventually(async () => expect(await scheduled()).toMatchObject([{ state: 'Ready' }]), 90);
    const [{ id: asleep }] = await scheduled();
    expect(await stored()).toEqual([`of/vcm/${asleep}.vcm-snapshot`]);
    expect([(await vcm.call('GET', dev.path)).phase, processesIn(join(vcm.dataDir, 'clusters', dev.id))]).toEqual([
      'Sleeping',
      [],
    ]);
    await dev.run('delete configmap note');
    await vcm.operate('POST', `${dev.path}/restore`, { snapshot: asleep });
    await dev.get('configmap note');
    await vcm.operate('POST', `${dev.path}/restore`, { snapshot: first });
    await eventually(async () => expect(await stored()).not.toContain(`of/vcm/${asleep}.vcm-snapshot`), 90);
    expect(await scheduled()).toHaveLength(1);
  } finally {
    weed.kill('SIGKILL');
    s3.destroy();
  }
  await vcm.call('PATCH', dev.path, { snapshotPolicy: null });
  expect(await vcm.call('POST', `${dev.path}/snapshots?wait=60`)).toMatchObject({
    state: 'Failed',
    message: expect.stringContaining('ECONNREFUSED'),
  });
}, 300_000);

test('snapshots outlive their cluster until they are deleted', async () => {
  await vcm.call('DELETE', `${dev.path}?wait=90`);
  const { expiresAt } = await vcm.call('GET', `${TEAM}/snapshots/${first}`);
  expect(Math.round((Date.parse(expiresAt) - Date.now()) / 86_400_000)).toBe(30);
  expect(await (await vcm.createCluster('team', 'dev', { fromSnapshot: first })).names('configmaps')).toContain('note');
  await vcm.cli(['delete', 'snapshot', `team/${first}`]);
  await eventually(() => expect(existsSync(fileOf(first))).toBe(false));
});
