import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { layoutOf } from '#apps/cli/local-instance';
import { CliUser } from '../support/cli-user.ts';
import { eventually } from '../support/eventually.ts';
import { publicClient, serveProvider } from '../support/identity-provider.ts';
import { Instance } from '../support/instance.ts';

const EMAIL = 'developer@example.com';
const provider = await serveProvider({
  clients: [publicClient('http://127.0.0.1:18000/callback')],
  features: { revocation: { enabled: true } },
});
let vcm, dev, key;

/** Fills in the provider's pages, and follows it back to the CLI. */
async function browse(start) {
  const cookies = new Map();
  for (let [url, body] = [new URL(start), undefined]; ;) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const reply = await fetch(url, { headers, redirect: 'manual', method: body ? 'POST' : 'GET', body });
    for (const line of reply.headers.getSetCookie()) cookies.set(line.split('=')[0], line.split(';')[0]);
    const [page, next] = [await reply.text(), reply.headers.get('location')];
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    if (!prompt && !next) return page;
    [url, body] = [new URL(next ?? url, url), prompt && new URLSearchParams({ prompt, login: EMAIL, password: 'any' })];
  }
}

beforeAll(async () => {
  const flags = [`--oidc-issuer=${provider.issuer}`, '--oidc-client-id=vcm'];
  vcm = await new Instance({ hasNode: false, flags }).start();
  dev = await vcm.createCluster('team', 'dev');
  key = await vcm.createKey('team', 'edit');
  await vcm.call('POST', '/v1/tenants/team/members', { subject: EMAIL, role: 'view' });
});

afterAll(async () => {
  await vcm.dispose();
  await provider.close();
});

const loginsOf = (user) => user.path('.config', 'vcm', 'logins.json');
const kubeconfigIds = async () => (await vcm.call('GET', `${dev.path}/kubeconfigs`)).items.map(({ id }) => id);

async function signedIn() {
  const user = new CliUser(vcm.dir);
  await user.run(`vcm login ${vcm.url}/ --key`, { input: `\uFEFF${key}\r\n` });
  return user;
}

describe('login', () => {
  test('stores a key for its owner alone, and sends it to no other server', async () => {
    const user = await signedIn();
    expect(statSync(loginsOf(user)).mode & 0o777).toBe(0o600);
    expect(await user.run('vcm list -o name')).toBe('team/dev');
    const other = await user.attempt(`vcm list --server=http://localhost:${vcm.port}`);
    expect(other).toMatchObject({ code: 3, stderr: expect.stringContaining('Set VCM_TOKEN') });

    expect((await user.attempt('vcm login --key', { input: 'wrong' })).code).toBe(3);
    expect(readFileSync(loginsOf(user), 'utf8')).toContain(key);
    await user.run('vcm logout');
    expect(readFileSync(loginsOf(user), 'utf8')).not.toContain(key);
  });

  test('does not echo a key that is typed', async () => {
    const login = new CliUser(vcm.dir).startOnTerminal(`vcm login ${vcm.url} --key`);
    await login.says(/API key for/);
    login.child.stdin.write(`${key}\r`);
    expect(await login.ended).toBe(0);
    expect(login.said).toContain('Signed in');
    expect(login.said).not.toContain(key);
  });

  test('does not quote a damaged file', async () => {
    const user = await signedIn();
    writeFileSync(loginsOf(user), `{"servers": ${key}}`);
    expect((await user.attempt('vcm list')).stderr).toBe(
      `vcm: ${loginsOf(user)} is damaged. Delete it, and sign in again.\n`,
    );
  });

  test('by OIDC is refreshed once however many race, and is revoked by logout', async () => {
    const user = new CliUser(vcm.dir);
    const login = user.start(`vcm login ${vcm.url}`);
    const [, address] = await login.says(/ {2}(http\S+)\n/);
    expect((await fetch('http://127.0.0.1:18000/callback?code=a&state=b')).status).toBe(404);
    expect(await browse(address)).toContain('go back to the terminal');
    expect([await login.ended, login.said]).toEqual([0, expect.stringContaining(`as user:${EMAIL}`)]);

    const read = () => readFileSync(loginsOf(user), 'utf8');
    const makeDue = (text) => writeFileSync(loginsOf(user), text.replace(/"renewAt": [\d.]+/, '"renewAt": 0'));
    const refreshToken = () => JSON.parse(read()).servers[vcm.url].session.refreshToken;
    const first = refreshToken();
    makeDue(read());
    expect(await Promise.all([1, 2, 3].map(() => user.run('vcm list -o name')))).toEqual(Array(3).fill('team/dev'));
    expect(refreshToken()).not.toBe(first);

    await user.run('vcm connect team/dev');
    expect(await user.run('kubectl auth whoami')).toContain(`vcm:user:${EMAIL}`);
    const before = read();
    await user.run('vcm logout');
    makeDue(before);
    expect(await user.attempt('vcm list')).toMatchObject({ code: 3, stderr: expect.stringContaining('vcm login') });
  });
});

describe('connect', () => {
  test('gives kubectl a context with a cached token, until disconnect', async () => {
    const [user, before] = [await signedIn(), await kubeconfigIds()];
    await user.run('kubectl config set-context mine --cluster=elsewhere');
    await user.run('kubectl vc connect team/dev');
    const issued = await kubeconfigIds();
    expect(await user.run('kubectl auth whoami')).toContain('vcm:edit');
    expect(await kubeconfigIds()).toEqual(issued);
    expect(readFileSync(user.path('.kube', 'config'), 'utf8')).not.toContain('token');

    await user.run('kubectl config set-context --current --namespace=kube-public');
    await user.run('vcm connect team/dev --role view');
    expect(await user.run('kubectl auth whoami')).toContain('vcm:view');
    expect(await user.run('kubectl config view --minify')).toContain('namespace: kube-public');

    await user.run('kubectl config rename-context vcm:team/dev dev');
    await user.run('vcm disconnect team/dev');
    expect(JSON.parse(await user.run('kubectl config view -o json'))).toMatchObject({
      contexts: [{ name: 'mine' }],
      clusters: null,
      users: null,
    });
    expect(await kubeconfigIds()).toEqual(before);
  });

  test("renews its token, never with another server's key, and not after logout", async () => {
    const [user, before] = [await signedIn(), await kubeconfigIds()];
    await user.run('vcm connect team/dev --ttl 3');
    await eventually(async () => expect(await kubeconfigIds()).toEqual(before));
    const env = { VCM_SERVER: `http://localhost:${vcm.port}`, VCM_TOKEN: vcm.adminKey };
    expect(await user.run('kubectl auth whoami', { env })).toContain('vcm:edit');
    await user.run('vcm logout');
    expect(await kubeconfigIds()).toEqual(before);
    expect((await user.attempt('kubectl get --raw /api')).stderr).toContain(`vcm login ${vcm.url}`);
  });

  test("made with a lesser key, it never renews with the administrator's that is saved here", async () => {
    const user = new CliUser(vcm.dir);
    const dataDir = user.path('data');
    mkdirSync(dataDir);
    writeFileSync(layoutOf(dataDir).address, vcm.url);
    writeFileSync(layoutOf(dataDir).token, vcm.adminKey);
    user.env.VCM_DATA_DIR = dataDir;
    await user.run('vcm connect team/dev --ttl 2', { env: { VCM_TOKEN: key } });
    await eventually(async () =>
      expect((await user.attempt('kubectl get --raw /api')).stderr).toContain('Set VCM_TOKEN'),
    );
    await user.run('vcm connect team/dev --ttl 2');
    await sleep(2000);
    expect(await user.run('kubectl auth whoami')).toContain('system:masters');
    await user.run('vcm disconnect team/dev');
  });

  test('leaves no token behind if the kubeconfig cannot be used', async () => {
    const [user, before] = [await signedIn(), await kubeconfigIds()];
    writeFileSync(user.path('broken'), 'users: [');
    expect((await user.attempt('vcm connect team/dev --kubeconfig broken')).stderr).toMatch(/broken: line 1/);
    expect([readFileSync(user.path('broken'), 'utf8'), await kubeconfigIds()]).toEqual(['users: [', before]);
  });
});
