import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { startIdentityProvider } from '../support/identity-provider.ts';
import { Instance } from '../support/instance.ts';

const TEAM = '/v1/tenants/team';
const ACCOUNTS = {
  owner: { email: 'öwner@example.com', email_verified: true, groups: ['developers'] },
  developer: { email: 'developer@example.com', email_verified: true, groups: ['developers', 'readers'] },
  operator: { email: 'operator@example.com', email_verified: true, groups: ['platform'] },
  stranger: { email: 'stranger@example.com', email_verified: true, groups: ['öwner@example.com'] },
  carol: { email: 'carol.k@example.com', email_verified: true },
  kelvin: { email: 'carol.\u212a@example.com', email_verified: true },
  pretender: { email: 'öwner@example.com', email_verified: false },
};

let vcm, provider, dev, owner;

beforeAll(async () => {
  provider = await startIdentityProvider(ACCOUNTS);
  vcm = await new Instance({
    hasNode: false,
    flags: [`--oidc-issuer=${provider.issuer}`, '--oidc-client-id=vcm'],
  }).start();
  dev = await vcm.createCluster('team', 'dev');
  owner = await vcm.call('POST', `${TEAM}/members`, { subject: ACCOUNTS.owner.email, role: 'admin' });
  await vcm.call('POST', `${TEAM}/members`, { kind: 'group', subject: 'readers', role: 'view' });
  await vcm.call('POST', `${TEAM}/members`, { kind: 'group', subject: 'developers', role: 'edit' });
  await vcm.call('POST', '/v1/administrators', { kind: 'group', subject: 'platform' });
});

afterAll(async () => {
  await vcm.dispose();
  await provider.close();
});

const statusOf = async (token, method, path, body) => (await vcm.request(method, path, body, token)).status;
const expectEnded = (kubectl) =>
  eventually(async () => expect(await kubectl.refusal('get --raw /api')).toContain('revoked'), 2);

test('anyone is told where to sign in, and whoever has is told their roles', async () => {
  expect(await vcm.call('GET', '/v1/sign-in', undefined, null)).toEqual({
    oidc: { issuer: provider.issuer, clientId: 'vcm' },
  });
  const me = async (login) => vcm.call('GET', '/v1/me', undefined, await provider.signIn(login));
  expect(await me('developer')).toEqual({
    name: 'user:developer@example.com',
    platform: false,
    tenants: [{ name: 'team', role: 'edit' }],
  });
  expect(await me('operator')).toMatchObject({ platform: true, tenants: [] });
  expect(await me('stranger')).toMatchObject({ platform: false, tenants: [] });
});

test('a group gives its highest role, for a day at a time', async () => {
  const token = await provider.signIn('developer');
  expect(await statusOf(token, 'POST', `${dev.path}/kubeconfigs`, { role: 'admin' })).toBe(403);
  const kubectl = await vcm.kubectlFor(dev.path, {}, token);
  expect(await kubectl.run('auth whoami')).toMatch(/vcm:user:developer@example.com[^]*vcm:edit/);
  const [{ expiresAt }] = (await vcm.call('GET', `${dev.path}/kubeconfigs`, undefined, token)).items;
  expect((Date.parse(expiresAt) - Date.now()) / 3_600_000).toBeCloseTo(24, 1);
});

test('a group can be of platform administrators', async () => {
  expect(await statusOf(await provider.signIn('operator'), 'POST', '/v1/tenants', { name: 'new' })).toBe(201);
});

test('someone who is no member sees nothing', async () => {
  const token = await provider.signIn('stranger');
  expect((await vcm.call('GET', '/v1/tenants', undefined, token)).items).toEqual([]);
  expect(await statusOf(token, 'GET', TEAM)).toBe(403);
});

test('a token for another client, an altered one and an unverified address are refused', async () => {
  const [header, , signature] = (await provider.signIn('stranger')).split('.');
  const claims = (await provider.signIn('owner')).split('.')[1];
  const unsigned = `${Buffer.from('{"alg":"none"}').toString('base64url')}.${claims}.`;
  const tokens = [
    await provider.signIn('owner', 'other'),
    `${header}.${claims}.${signature}`,
    unsigned,
    await provider.signIn('pretender'),
    'a.b.c',
  ];
  for (const token of tokens) expect(await statusOf(token, 'GET', TEAM)).toBe(401);
});

test('lowering a member ends what is above the new role, and removing them ends the rest', async () => {
  const token = await provider.signIn('owner');
  const issueKey = async (role) => (await vcm.call('POST', `${TEAM}/keys`, { name: role, role }, token)).key;
  const [adminKey, viewKey] = [await issueKey('admin'), await issueKey('view')];
  const [admin, view, byKey] = [
    await vcm.kubectlFor(dev.path, {}, token),
    await vcm.kubectlFor(dev.path, { role: 'view' }, token),
    await vcm.kubectlFor(dev.path, {}, viewKey),
  ];
  expect(await admin.run('auth whoami')).toContain('vcm:user:öwner@example.com');

  await vcm.call('PATCH', `${TEAM}/members/${owner.id}`, { role: 'view' });
  await expectEnded(admin);
  expect([await statusOf(adminKey, 'GET', TEAM), await statusOf(viewKey, 'GET', TEAM)]).toEqual([401, 200]);
  expect(await view.run('get --raw /readyz')).toBe('ok');

  await vcm.call('DELETE', `${TEAM}/members/${owner.id}`);
  for (const kubectl of [view, byKey]) await expectEnded(kubectl);
  expect(await statusOf(viewKey, 'GET', TEAM)).toBe(401);
  expect(await dev.run('get --raw /readyz')).toBe('ok');
});

test('an address is one member in any case of its letters, and a look-alike is not', async () => {
  await vcm.call('POST', `${TEAM}/members`, { subject: ' Carol.K@Example.com', role: 'view' });
  const tenantsOf = async (login) => (await vcm.call('GET', '/v1/me', undefined, await provider.signIn(login))).tenants;
  expect([await tenantsOf('carol'), await tenantsOf('kelvin')]).toEqual([[{ name: 'team', role: 'view' }], []]);
  expect(
    await statusOf(vcm.adminKey, 'POST', `${TEAM}/members`, { subject: 'carol.k@example.com', role: 'edit' }),
  ).toBe(409);
});

test('the last administrator stays, also when its own key would be all that is left', async () => {
  for (const { id } of (await vcm.call('GET', '/v1/administrators')).items)
    await vcm.call('DELETE', `/v1/administrators/${id}`);
  const { id } = await vcm.call('POST', '/v1/administrators', { subject: ACCOUNTS.operator.email });
  const token = await provider.signIn('operator');
  for (const key of (await vcm.call('GET', '/v1/keys')).items)
    await vcm.call('DELETE', `/v1/keys/${key.id}`, undefined, token);
  await vcm.call('POST', '/v1/keys', { name: 'own' }, token);
  expect(await statusOf(token, 'DELETE', `/v1/administrators/${id}`)).toBe(409);
  expect(await statusOf(token, 'GET', '/v1/administrators')).toBe(200);
});
