import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';

const TEAM = '/v1/tenants/team';
const DEV = `${TEAM}/clusters/dev`;
const vcm = new Instance({ hasNode: false, flags: ['--certificate-seconds=20'] });

beforeAll(async () => {
  await vcm.start();
  await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
});
afterAll(() => vcm.dispose());

/** Collects what a stream says. */
async function follow(key) {
  const reply = await fetch(`${vcm.url}/v1/events`, { headers: { authorization: `Bearer ${key}` } });
  const stream = { text: '', hasEnded: false };
  const sink = new WritableStream({ write: (text) => void (stream.text += text) });
  void reply.body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(sink)
    .catch(() => (stream.hasEnded = true));
  return stream;
}

test('PUT creates once, however many race, and then changes nothing', async () => {
  for (const [path, body] of [
    [TEAM, { budget: { cpu: 4 } }],
    [DEV, { labels: { a: 'b' } }],
  ]) {
    const replies = await Promise.all([1, 2, 3, 4].map(() => vcm.request('PUT', path, body)));
    expect(replies.map(({ status }) => status).sort((one, other) => one - other)).toEqual([200, 200, 200, 201]);
    expect(new Set(replies.map(({ headers }) => headers.get('etag'))).size).toBe(1);
  }
  expect(await vcm.call('PUT', `${DEV}?wait=60`, { description: 'only this' })).toMatchObject({
    phase: 'Running',
    labels: {},
  });
});

test('of two updates from one ETag, one is refused', async () => {
  const headers = { 'if-match': (await vcm.request('GET', DEV)).headers.get('etag') };
  const replies = await Promise.all(
    ['one', 'other'].map((description) => vcm.request('PATCH', DEV, { description }, vcm.adminKey, headers)),
  );
  expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([200, 412]));
  expect((await vcm.request('DELETE', DEV, undefined, vcm.adminKey, headers)).status).toBe(412);
  expect((await vcm.request('PUT', TEAM, {}, vcm.adminKey, { 'if-none-match': '*' })).status).toBe(412);
});

test('certificates are renewed before they end, and after a sleep through their end', async () => {
  const dev = await vcm.kubectlFor(DEV);
  const { id, certifiedUntil } = await vcm.call('GET', DEV);
  const end = () =>
    new X509Certificate(readFileSync(join(vcm.dataDir, 'clusters', id, 'serving.crt'))).validToDate.getTime();
  await eventually(() => expect(end()).toBeGreaterThan(Date.parse(certifiedUntil)));
  expect(Date.now()).toBeLessThan(Date.parse(certifiedUntil));
  await eventually(async () => expect((await vcm.call('POST', `${DEV}/sleep?wait=60`)).phase).toBe('Sleeping'));
  await sleep(end() + 1000 - Date.now());
  expect(await dev.names('namespaces')).toContain('default');
});

test('a cluster expires, unless that is put off or it is protected, and a stream tells of it', async () => {
  const [edit, stranger] = [
    await vcm.call('POST', `${TEAM}/keys`, { name: 'ci', role: 'edit' }),
    await vcm.createTenant('other'),
  ];
  const [own, foreign] = [await follow(edit.key), await follow(stranger)];
  expect((await vcm.request('PATCH', DEV, { ttl: 5 }, edit.key)).status).toBe(403);
  await vcm.call('PATCH', DEV, { ttl: 2 });
  await vcm.call('PATCH', DEV, { ttl: 4 }, edit.key);
  await sleep(2500);
  expect((await vcm.cli(['protect', 'team/dev'])).stdout).toBe('team/dev is protected.\n');
  await sleep(2500);
  expect(await vcm.request('DELETE', DEV)).toMatchObject({
    status: 409,
    body: { detail: expect.stringContaining('protected') },
  });
  expect((await vcm.request('PATCH', DEV, { deletionProtection: false }, edit.key)).status).toBe(403);
  await vcm.cli(['protect', 'team/dev', '--off']);
  await eventually(() =>
    expect(own.text).toMatch(
      /^event: cluster\n[^]*event: synced[^]*"Deleting"[^]*event: deleted\ndata: \{"name":"dev"/,
    ),
  );
  expect(foreign.text).not.toContain('dev');
  expect((await vcm.call('GET', `${TEAM}/audit?source=expiry`)).items).toMatchObject([
    { action: 'DELETE', cluster: 'dev' },
  ]);
  await vcm.call('DELETE', `${TEAM}/keys/${edit.id}`);
  await eventually(() => expect([own.hasEnded, foreign.hasEnded]).toEqual([true, false]));
});
