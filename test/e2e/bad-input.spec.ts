import { chmodSync, existsSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { renderKubeconfig } from '#libs/pki/kubeconfig';
import { claimPort } from '#libs/runtime/ports';
import { Instance } from '../support/instance.ts';

const vcm = new Instance({ hasNode: false });
const CLUSTERS = '/v1/tenants/team/clusters';

beforeAll(async () => {
  await vcm.start();
  await vcm.createCluster('team', 'dev');
});
afterAll(() => vcm.dispose());

describe('REST', () => {
  test.each([
    ['a name in capitals', { name: 'Dev' }, 400, /name: Use 1 to 63 lowercase/],
    ['a name that is a path', { name: '../x' }, 400, /name: /],
    ['a long name', { name: 'a'.repeat(64) }, 400, /name: /],
    ['no name', {}, 400, /name: /],
    ['a name that is taken', { name: 'dev' }, 409, /exists already/],
    ['an unknown version', { name: 'new', version: '1.2' }, 400, /Choose one of 1.32, 1.33, 1.34/],
    ['a version as a number', { name: 'new', version: 1.34 }, 400, /version: /],
    ['an unknown field', { name: 'new', verison: '1.34' }, 400, /verison: There is no such field/],
    ['a NUL', { name: 'new', description: 'a\0b' }, 400, /description: Leave out control/],
    ['broken JSON', '{"name":', 400, /JSON/],
    ['a list', '[]', 400, /body: /],
    ['deep nesting', `${'['.repeat(30_000)}${']'.repeat(30_000)}`, 400, /body: /],
    ['a huge body', { name: 'new', description: 'x'.repeat(70_000) }, 413, /larger than 64 KiB/],
  ])('%s is refused, and changes nothing', async (_what, body, status, detail) => {
    const reply = await vcm.request('POST', CLUSTERS, body);
    expect(reply.headers.get('content-type')).toContain('application/problem+json');
    expect(reply.body).toMatchObject({ status, detail: expect.stringMatching(detail) });
    expect((await vcm.call('GET', CLUSTERS)).items.map(({ name }) => name)).toEqual(['dev']);
  });

  test.each([
    ['GET', `${CLUSTERS}/none`, 404],
    ['GET', `${CLUSTERS}/%00`, 404],
    ['GET', `${CLUSTERS}/%zz`, 400],
    ['GET', `${CLUSTERS}?limit=0`, 400],
    ['GET', `${CLUSTERS}/dev?wait=soon`, 400],
    ['GET', '/v1/tenants/none/clusters', 404],
    ['GET', '/v1/nothing', 404],
    ['DELETE', '/v1/tenants/team', 409],
  ])('%s %s gives %i', async (method, path, status) => {
    expect((await vcm.request(method, path)).body).toMatchObject({ status, detail: expect.any(String) });
  });

  test('a body with a BOM and CRLF is as good as a clean one', async () => {
    expect((await vcm.call('POST', '/v1/tenants', '\uFEFF{\r\n"name": "saved"\r\n}\r\n')).name).toBe('saved');
  });

  test('of concurrent creates of one name, one wins', async () => {
    const replies = await Promise.all([1, 2, 3, 4].map(() => vcm.request('POST', '/v1/tenants', { name: 'race' })));
    expect(replies.map(({ status }) => status).sort((x, y) => x - y)).toEqual([201, 409, 409, 409]);
  });

  test('pages hold every item once', async () => {
    const first = await vcm.call('GET', '/v1/tenants?limit=2');
    const second = await vcm.call('GET', `/v1/tenants?limit=2&after=${first.next}`);
    expect([...first.items, ...second.items].map(({ name }) => name)).toEqual(['race', 'saved', 'team']);
    expect(second.next).toBeUndefined();
  });

  test('health, the OpenAPI document and its page need no key, and metrics do', async () => {
    for (const path of ['/healthz', '/readyz', '/openapi.json', '/docs']) {
      expect((await vcm.request('GET', path, undefined, null)).status).toBe(200);
    }
    expect((await vcm.request('GET', '/metrics', undefined, null)).status).toBe(401);
    expect(await vcm.call('GET', '/metrics')).toContain('vcm_http_request_seconds_count');
  });
});

describe('vcm up', () => {
  const other = join(vcm.dir, 'other');
  const freePorts = async () => [
    `--port=${await claimPort('127.0.0.1')}`,
    `--gateway-port=${await claimPort('127.0.0.1')}`,
  ];

  async function expectRefusal(flags, message, env = {}) {
    const { code, stderr } = await vcm.cli(['up', `--data-dir=${other}`, ...(await freePorts()), ...flags], env);
    expect(stderr).toMatch(message);
    expect(stderr).not.toContain('    at ');
    expect(code).toBe(stderr.includes('Add --help') ? 2 : 1);
    expect(existsSync(other)).toBe(false);
    expect((await vcm.call('GET', `${CLUSTERS}/dev`)).phase).toBe('Running');
  }

  test('refuses a data directory in use', () =>
    expectRefusal([`--data-dir=${vcm.dataDir}`], /Another vcm up is using/));
  test('refuses a port in use', () => expectRefusal([`--port=${vcm.port}`], /in use. Choose another with --port/));
  test('refuses a port that is none', () => expectRefusal(['--gateway-port=70000'], /from 1 to 65535/));
  test('refuses a missing kubeconfig', () => expectRefusal(['--super-kubeconfig=none.yaml'], /kubeconfig none.yaml/));

  test('refuses an empty data directory', () => expectRefusal(['--data-dir='], /Name a directory/));
  test('refuses to advertise no address', () => expectRefusal(['--advertise-address=0.0.0.0'], /must be one address/));
  test('refuses half of the OIDC settings', () => expectRefusal(['--oidc-client-id=vcm'], /together/));

  test('refuses a policy with an unknown key', async () => {
    writeFileSync(join(vcm.dir, 'policy.yaml'), 'reachableCidr: []');
    await expectRefusal(['--policy=policy.yaml'], /policy.yaml.*Unrecognized key: "reachableCidr"/s);
  });

  test('refuses a super cluster that is down', async () => {
    const file = join(vcm.dir, 'down.yaml');
    const server = `https://127.0.0.1:${await claimPort('127.0.0.1')}`;
    const text = renderKubeconfig({ name: 'down', server, ca: '', user: { token: 'a-token' } });
    writeFileSync(file, `\uFEFF# saved on Windows\r\n${text.replaceAll('\n', '\r\n')}`);
    await expectRefusal([`--super-kubeconfig=${file}`], /Cannot use the super cluster at .*ECONNREFUSED/);
  });
});

test('a kubeconfig is written through a link, for its owner alone', async () => {
  await vcm.cli(['kubeconfig', 'team/dev', '--file=target']);
  chmodSync(join(vcm.dir, 'target'), 0o644);
  const before = readFileSync(join(vcm.dir, 'target'), 'utf8');
  symlinkSync('target', join(vcm.dir, 'link'));
  expect((await vcm.cli(['kubeconfig', 'team/dev', '--file=link'])).code).toBe(0);
  expect(readFileSync(join(vcm.dir, 'target'), 'utf8')).not.toBe(before);
  expect(statSync(join(vcm.dir, 'target')).mode & 0o777).toBe(0o600);
});

test('a start without VCM_ADMIN_TOKEN saves a key for the CLI, and minds no stray file', async () => {
  await vcm.stop();
  writeFileSync(join(vcm.dataDir, 'clusters', '.DS_Store'), '');
  vcm.options.env = { VCM_ADMIN_TOKEN: '' };
  await vcm.start();
  expect((await vcm.cli(['list'])).stdout).toContain('team/dev');
});
