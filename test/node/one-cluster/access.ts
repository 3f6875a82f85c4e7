import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Pool } from 'undici';
import { output } from '../../support/command.ts';
import { eventually } from '../../support/eventually.ts';
import { pod } from '../../support/manifests.ts';
import { operationsOf } from '../../support/openapi.ts';

const TEAM = '/v1/tenants/team';
const RANKS = ['sign-in', 'view', 'edit', 'admin', 'platform'];

/** It expects the audit log to begin with the creation of the tenant. */
export function testAccess(rig) {
  const { vcm } = rig;
  let dev, keys;

  beforeAll(async () => {
    ({ dev } = rig);
    keys = { 'sign-in': await vcm.createTenant('other') };
    for (const role of ['view', 'edit', 'admin']) keys[role] = await vcm.createKey('team', role);
    await dev.start(pod('web'));
  });

  test('every route refuses no key, another tenant’s key and too low a role, and takes the right one', async () => {
    const routes = operationsOf(await vcm.call('GET', '/openapi.json')).map(({ path, method, 'x-needs': needs }) => ({
      path,
      method,
      needs,
    }));
    expect(routes.filter(({ needs }) => needs === 'nothing').map(({ path }) => path)).toEqual([
      '/v1/sign-in',
      '/healthz',
      '/readyz',
    ]);
    expect(routes.length).toBeGreaterThan(30);
    for (const { path, method, needs } of routes.filter((route) => route.needs !== 'nothing')) {
      const statusWith = async (key, cluster = 'dev') => {
        const url = path
          .replace('{tenant}', 'team')
          .replace('{cluster}', cluster)
          .replaceAll(/\{\w+\}/g, 'none');
        const reply = await fetch(vcm.url + url, {
          method,
          headers: key ? { authorization: `Bearer ${key}` } : {},
          ...(method !== 'GET' && { body: '{"unknown":1}' }),
        });
        // A stream of events has no end.
        await reply.body?.cancel();
        return `${method} ${path} ${reply.status}`;
      };
      expect(RANKS).toContain(needs);
      for (const key of [null, 'unknown']) expect(await statusWith(key)).toMatch(/ 401$/);
      for (const lower of RANKS.slice(0, RANKS.indexOf(needs))) expect(await statusWith(keys[lower])).toMatch(/ 403$/);
      expect(await statusWith(keys[needs] ?? vcm.adminKey, 'none')).toMatch(/ (200|204|400|404|409)$/);
    }
  });

  test('an id of another tenant’s names nothing in one’s own', async () => {
    const { id } = await vcm.call('POST', `${TEAM}/keys`, { name: 'target' });
    const member = await vcm.call('POST', `${TEAM}/members`, { subject: 'someone@example.com', role: 'view' });
    for (const path of [`keys/${id}`, 'keys/environment', `members/${member.id}`]) {
      expect((await vcm.request('DELETE', `/v1/tenants/other/${path}`, undefined, keys['sign-in'])).status).toBe(404);
    }
    expect((await vcm.request('DELETE', dev.location, undefined, keys.edit)).status).toBe(404);
  });

  test('nobody gets a kubeconfig above their role, by REST or from inside', async () => {
    expect((await vcm.request('POST', `${dev.path}/kubeconfigs`, { role: 'edit' }, keys.view)).status).toBe(403);
    const edit = await vcm.kubectlFor(dev.path, {}, keys.edit);
    const account = 'clusterrole-aggregation-controller';
    expect(await edit.refusal(`create serviceaccount ${account} -n kube-system`)).toContain('needs the role admin');
    expect(await edit.refusal('create --raw /api/v1/namespaces/kube%2Dsystem/serviceaccounts -f -', '{}')).toContain(
      'needs the role admin',
    );
    expect(await edit.refusal(`get pods --as system:serviceaccount:kube-system:${account}`)).toContain(
      'cannot impersonate',
    );
    await edit.run(`create serviceaccount ${account}`);
  });

  test('the gateway passes on no forged identity', async () => {
    const { server, tls, authorization } = await (await vcm.kubectlFor(dev.path, { role: 'view' })).connection();
    const pool = new Pool(new URL(server).origin, { connect: tls });
    const forged = { 'x-remote-user': 'admin', 'x-remote-group': 'system:masters' };
    const statuses = [];
    for (const given of [authorization, `Bearer ${await dev.run('create token default')}`, 'Bearer a.b.c', undefined]) {
      const reply = await pool.request({
        method: 'GET',
        path: `${new URL(server).pathname}/api/v1/secrets`,
        headers: { ...forged, authorization: given },
      });
      statuses.push(reply.statusCode);
    }
    await pool.destroy();
    expect(statuses).toEqual([403, 403, 401, 401]);
  });

  test('revoking a kubeconfig ends its watches and execs within a second', async () => {
    const kubectl = await vcm.kubectlFor(dev.path);
    const streams = [
      kubectl.spawn('get --raw /api/v1/pods?watch=1'),
      kubectl.spawn(['exec', 'web', '--', 'sh', '-c', 'echo in; sleep 100']),
    ];
    await Promise.all(streams.map(({ stdout }) => once(stdout, 'data')));
    await vcm.call('DELETE', kubectl.location);
    await sleep(1000);
    expect(streams.map(({ exitCode }) => exitCode)).not.toContain(null);
  });

  test('a key’s kubeconfigs end when it is revoked, and when it expires', async () => {
    for (const ttl of ['1h', 4]) {
      const { id, key } = await vcm.call('POST', `${TEAM}/keys`, { name: 'brief', ttl });
      const kubectl = await vcm.kubectlFor(dev.path, { ttl: '30d' }, key);
      expect(await kubectl.run('get --raw /readyz')).toBe('ok');
      if (ttl === '1h') await vcm.call('DELETE', `${TEAM}/keys/${id}`);
      await eventually(async () => expect(await kubectl.refusal('get --raw /api')).toContain('revoked'));
      expect((await vcm.request('GET', TEAM, undefined, key)).status).toBe(401);
    }
  });

  describe('the audit log', () => {
    const read = async (query, key = keys.admin, path = TEAM) =>
      (await vcm.call('GET', `${path}/audit?${query}`, undefined, key)).items;

    test('has every change, write and exec of a caller, and no read or secret', async () => {
      const { id, key } = await vcm.call('POST', `${TEAM}/keys`, { name: 'audited', role: 'edit' });
      const kubectl = await vcm.kubectlFor(dev.path, { ttl: '1h' }, key);
      await kubectl.run('create secret generic audited --from-literal=a=hush');
      await kubectl.run('exec web -- echo hush');
      await vcm.request('DELETE', dev.path, undefined, key);
      const events = (await read(`actor=key:${id}`)).reverse();
      expect(
        events.map(({ source, cluster, action, path, status }) => [source, cluster, action, path, status]),
      ).toEqual([
        ['manager', 'dev', 'POST', `${dev.path}/kubeconfigs`, 201],
        ['gateway', 'dev', 'POST', '/api/v1/namespaces/default/secrets', 201],
        ['gateway', 'dev', 'CONNECT', '/api/v1/namespaces/default/pods/web/exec', 101],
        ['manager', 'dev', 'DELETE', dev.path, 403],
      ]);
      for (const secret of ['hush', key]) expect(JSON.stringify(await read('limit=1000'))).not.toContain(secret);
    });

    test('names a service account, and whom an admin acted as', async () => {
      await dev.attempt(`create configmap a --token ${await dev.run('create token default')}`);
      await dev.attempt('create configmap b --as someone');
      expect(await read('source=gateway&limit=2')).toMatchObject([
        { detail: 'as someone' },
        { actor: 'system:serviceaccount:default:default' },
      ]);
    });

    test('is filtered, and kept from other tenants', async () => {
      expect(await read(`since=${new Date(Date.now() + 1000).toISOString()}`)).toEqual([]);
      expect(new Set((await read('action=CONNECT')).map(({ action }) => action))).toEqual(new Set(['CONNECT']));
      expect(await read('cluster=dev', keys['sign-in'], '/v1/tenants/other')).toEqual([]);
      expect((await read('limit=1000', vcm.adminKey, '/v1')).at(-1)).toMatchObject({
        path: '/v1/tenants',
        detail: '{"name":"team"}',
      });
    });
  });

  test('a key that calls too fast gets 429, and its neighbour does not', async () => {
    const key = await vcm.createKey('team', 'view');
    let limited;
    // No caller pauses, since the allowance would fill again meanwhile.
    const callUntilLimited = async () => {
      for (const deadline = Date.now() + 60_000; !limited && Date.now() < deadline;) {
        const reply = await vcm.request('GET', '/v1/versions', undefined, key);
        if (reply.status === 429) limited = reply;
      }
    };
    await Promise.all(Array.from({ length: 30 }, callUntilLimited));
    expect(limited?.status).toBe(429);
    expect(limited.headers.get('retry-after')).toBe('1');
    expect((await vcm.request('GET', TEAM, undefined, keys.view)).status).toBe(200);
  });

  test('an oversized write through the gateway gets 413', async () => {
    const body = JSON.stringify({ data: { a: 'x'.repeat(4 * 2 ** 20) } });
    expect(await dev.refusal('create --raw /api/v1/namespaces/default/configmaps -f -', body)).toContain(
      'RequestEntityTooLarge',
    );
  });

  test('nothing listens beyond loopback but API servers and DNS, on the link to the node', async () => {
    const link = new URL((await vcm.super.connection()).server).hostname;
    const lines = (await output(['ss', '--no-header', '--listening', '--tcp', '--numeric', '--processes'])).split('\n');
    const open = lines
      .map((line) => /(\S+):\d+ .*"(.+)"/.exec(line).slice(1).join(' '))
      .filter((each) => !each.startsWith('127.0.0.1 '));
    expect(new Set(open)).toEqual(new Set([`${link} kube-apiserver`, `${link} coredns`]));
  });
}
