import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
import { startPostgres } from '#libs/embedded/postgres';
import { createLogger } from '#libs/runtime/logger';
import { startBrowser, startConsoleProvider } from '../support/browser.ts';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { Kubectl } from '../support/kubectl.ts';
import { container, deployment } from '../support/manifests.ts';

const PAGE = '/tenants/payments/clusters/staging';
const MARKUP = '<img src=x onerror=alert(1)>';
const dir = mkdtempSync(join(tmpdir(), 'vcm-test-'));
let postgres, provider, vcm, browser;

beforeAll(async () => {
  postgres = await startPostgres(dir, createLogger('silent'));
  vcm = new Instance({ env: { DATABASE_URL: postgres.url, VCM_ENCRYPTION_KEY: 'k'.repeat(32) } });
  provider = await startConsoleProvider(vcm.url);
  vcm.options.flags = [`--oidc-issuer=${provider.issuer}`, '--oidc-client-id=vcm'];
  [browser] = await Promise.all([startBrowser(vcm.url), vcm.start().then(() => vcm.loadToolbox())]);
  await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
  await vcm.call('PUT', '/v1/templates/small', {
    description: 'For a service or two',
    version: '1.33',
    quota: { cpu: 2, memory: '2Gi', pods: 10, storage: '20Gi' },
    tenants: ['*'],
  });
});

afterEach(async () => {
  await browser.closePages();
  if (browser.faults.length > 0) throw new Error(browser.faults.splice(0).join('\n'));
});

afterAll(async () => {
  await Promise.all([browser?.close(), vcm?.dispose(), provider?.close()]);
  await postgres[Symbol.asyncDispose]();
  rmSync(dir, { recursive: true });
});

test('the manager serves the console under a strict policy, and keeps its own 404s', async () => {
  const { headers, body } = await vcm.request('GET', PAGE, undefined, null);
  expect(headers.get('cache-control')).toBe('no-store');
  expect(headers.get('content-security-policy')).toContain(`connect-src 'self' ${provider.issuer};`);
  expect(headers.get('content-security-policy')).not.toContain('unsafe');
  const script = await vcm.request('GET', /\/assets\/[^"]+\.js/.exec(body)[0], undefined, null);
  expect(script.headers.get('cache-control')).toContain('immutable');
  for (const path of ['/v1/nothing', '/assets/nothing.js'])
    expect((await vcm.request('GET', path)).body).toMatchObject({ status: 404 });
});

test('by keyboard alone, a platform administrator signs in and makes the first tenant', async () => {
  const user = await browser.visit('/');
  const { keyboard } = user.page;
  await user.sees('single sign-on');
  await user.shoot('sign-in');
  await user.signIn('wrong');
  await user.sees('That key is unknown');
  await user.signIn(vcm.adminKey);
  await user.sees('Start with a tenant');
  await user.shoot('first-visit');
  for (const key of ['Tab', 'Enter']) await keyboard.press(key);
  await user.dialog.waitFor();
  await keyboard.press('Escape');
  await user.dialog.waitFor({ state: 'detached' });
  await keyboard.press('Enter');
  await user.dialog.waitFor();
  await keyboard.type('Payments\n');
  await user.sees('lowercase', user.dialog.getByRole('alert'));
  await user.shoot('bad-name');
  await keyboard.press('Control+A');
  await keyboard.type('payments\n');
  await user.sees('No clusters yet');
  expect(user.page.url()).toBe(`${vcm.url}/tenants/payments`);
});

test('a cluster is made from a template, used through its kubeconfig, and shown', async () => {
  await vcm.call('PUT', '/v1/tenants/payments', {});
  const user = await browser.visit('/', vcm.adminKey);
  await user.button('New cluster').click();
  await user.dialog.getByLabel('Name', { exact: true }).fill('staging');
  await user.dialog.getByLabel('Description').fill('Release candidates of the payments service');
  await user.dialog.getByLabel('For a service or two').check();
  await user.shoot('new-cluster');
  await user.button('Create').click();
  await user.sees('Starting:');
  await user.shoot('cluster-starting');
  await user.seesPhase('Running');

  const [download] = await Promise.all([user.page.waitForEvent('download'), user.act('Download kubeconfig')]);
  await user.shoot('kubeconfig');
  await user.button('Done').click();
  const kubectl = new Kubectl(await download.path());
  const resources = { requests: { cpu: '150m', memory: '256Mi' } };
  await kubectl.apply(deployment('checkout', 3, { containers: [container({ resources })] }));
  await kubectl.run('rollout status deployment/checkout');
  for (const [tab, text] of Object.entries({
    Pods: '1/1',
    Events: 'ScalingReplicaSet',
    Namespaces: /^vc-\w+-default$/,
    Overview: '0.45 of 2',
    Usage: '768 MiB of 2 GiB',
  })) {
    await user.follow(tab);
    await user.sees(text);
    await user.shoot(`cluster-${tab.toLowerCase()}`);
  }
  await user.page.getByRole('figure', { name: 'CPU cores' }).getByRole('application').focus();
  for (let step = 0; step < 24; step++) await user.page.keyboard.press('ArrowRight');
  await user.sees(/CPU cores : 0\.\d+/);

  await user.follow('Kubeconfigs');
  await user.shoot('cluster-kubeconfigs');
  await user.act('Revoke');
  await user.sees('No kubeconfigs');
  await eventually(async () => expect(await kubectl.refusal('get --raw /api')).toContain('revoked'), 5);
});

test('each role is offered only what it may do, until its key is revoked', async () => {
  const offered = {};
  for (const role of ['view', 'edit', 'admin']) {
    const user = await browser.visit(PAGE, await vcm.createKey('payments', role));
    await user.sees('0.45 of 2');
    const buttons = await user.page.getByRole('main').getByRole('button').allTextContents();
    await user.follow('payments');
    await user.sees('Members');
    offered[role] = [...buttons, ...(await user.page.getByRole('link', { name: /keys|audit/i }).allTextContents())];
  }
  expect(offered).toEqual({
    view: ['Download kubeconfig'],
    edit: ['Upgrade', 'Sleep', 'Download kubeconfig'],
    admin: ['Delete cluster', 'Upgrade', 'Sleep', 'Download kubeconfig', 'Keys', 'Audit'],
  });
  await browser.closePages();

  const admin = await browser.visit('/tenants/payments/keys', vcm.adminKey);
  await admin.act('New key', { Name: MARKUP });
  const holder = await browser.visit('/platform/keys', await admin.page.getByLabel('Your new key').inputValue());
  await holder.sees('There is no such page');
  await holder.shoot('not-found');
  await admin.button('Done').click();
  await admin.shoot('tenant-keys');
  await admin.act('Revoke', {}, admin.row(MARKUP));
  await admin.row(MARKUP).waitFor({ state: 'detached' });
  await holder.page.reload();
  await holder.sees('expired or was revoked');
});

test('a member signs in through the provider, comes back to the same page, and has the token renewed', async () => {
  const admin = await browser.visit('/tenants/payments/members', vcm.adminKey);
  await admin.act('Add member', { Name: 'developer@example.com' });
  await admin.button('Change role').click();
  await admin.dialog.getByRole('combobox').selectOption('edit');
  await admin.button('Change role', admin.dialog).click();
  await admin.row('developer@').getByRole('cell', { name: 'edit', exact: true }).waitFor();
  await admin.shoot('tenant-members');

  const user = await browser.visit(PAGE);
  await user.button('Continue with single sign-on').click();
  await user.page.locator('[name=login]').fill('developer@example.com');
  await user.page.locator('[name=password]').fill('any');
  await user.button('Sign-in').click();
  await user.button('Continue').click();
  await user.button('Sleep').waitFor();
  await user.page.reload();
  const token = () => user.page.evaluate(() => sessionStorage.getItem('vcm.token'));
  const first = await token();
  await eventually(async () => expect(await token()).not.toBe(first), 15);
  await user.sees('developer@example.com');
  await user.button('Sign out').click();
  expect(await token()).toBeNull();

  await admin.act('Remove');
  await admin.sees('No members yet');
  await admin.follow('Audit');
  await admin.sees('POST /v1/tenants/payments/members');
  await admin.shoot('tenant-audit');
  await admin.page.getByLabel('Actor').fill('nobody');
  await admin.button('Filter').click();
  await admin.sees('Nothing is recorded');
  await admin.follow('Usage');
  await admin.sees('1 of 20');
  await admin.shoot('tenant-usage');
  for (const [link, text] of [
    ['Tenants', '1 of 20'],
    ['Administrators', 'No administrators yet'],
    ['Platform keys', 'Revoke'],
    ['Audit log', 'payments/staging'],
  ]) {
    await admin.follow(link);
    await admin.sees(text);
    await admin.shoot(link.toLowerCase().replace(' ', '-'));
  }
});

test('a cluster is upgraded, restored and put to sleep', async () => {
  const user = await browser.visit(`${PAGE}/snapshots`, vcm.adminKey, { colorScheme: 'dark' });
  await user.act('Upgrade');
  await user.seesPhase('Updating');
  await user.shoot('dark-upgrading');
  await user.seesPhase('Running');
  await user.button('Take snapshot').click();
  await user.act('Restore', { 'Type staging to confirm': 'staging' }, user.row('manual'));
  await user.seesPhase('Updating');
  await user.seesPhase('Running');
  expect(await vcm.call('GET', `/v1${PAGE}`)).toMatchObject({
    version: '1.34',
    operation: { type: 'restore', state: 'Succeeded' },
  });
  const id = await user.row('upgrade').locator('code').textContent();
  await user.act('Delete', { [`Type ${id} to confirm`]: id }, user.row(id));
  await user.dialog.waitFor({ state: 'detached' });
  expect((await vcm.call('GET', `/v1${PAGE}/snapshots`)).items).not.toContainEqual(
    expect.objectContaining({ id, state: 'Ready' }),
  );
  await user.shoot('dark-snapshots');
  await user.follow('Usage');
  await user.sees('Clusters awake');
  await user.shoot('dark-usage');
  await user.act('Sleep');
  await user.seesPhase('Sleeping');
  await user.follow('Pods');
  await user.sees('The cluster is asleep');
  await user.follow('Operations');
  for (const kind of [/^sleep/, /^restore/, /^snapshot/, 'upgrade to 1.34'])
    expect(await user.row(kind).textContent()).toContain('Succeeded');
  await user.shoot('dark-operations');

  const background = () => user.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await user.page.getByLabel('Theme').selectOption('light');
  await user.page.reload();
  await user.seesPhase('Sleeping');
  expect(await background()).not.toBe(dark);
});

test('a list of 1,000 clusters is live, is searched, and draws one page', async () => {
  const user = await browser.visit('/', vcm.adminKey);
  await user.button('All 1').waitFor();
  const sql = new pg.Client(postgres.url);
  await sql.connect();
  // Copies of the sleeping cluster's record, which nothing wakes.
  await sql.query(
    `INSERT INTO "Cluster" SELECT (jsonb_populate_record(c, jsonb_build_object('id', 'c' || n, 'name', 'preview-' || n))).*
     FROM "Cluster" c, generate_series(1, 999) n WHERE name = 'staging'`,
  );
  await user.sees('1–50 of 1,000');
  expect(await user.page.getByRole('row').count()).toBe(51);
  await user.button('Next').click();
  await user.sees('preview-51');
  await user.page.keyboard.press('/');
  await user.page.keyboard.type('preview-99');
  await user.button('Sleeping 11').waitFor();
  await user.shoot('clusters');
  await user.page.setViewportSize({ width: 420, height: 800 });
  await user.shoot('narrow');
  await sql.query(`DELETE FROM "Cluster" WHERE name LIKE 'preview-%'`);
  await sql.end();
  await user.sees('No cluster matches');
});

test('a delete is confirmed by name, and a manager that has gone is reported', async () => {
  const user = await browser.visit(PAGE, vcm.adminKey);
  await user.act('Wake');
  await user.seesPhase('Pending');
  await user.button('Delete cluster').click();
  await user.page.keyboard.type('stagin\n');
  expect(await user.button('Delete cluster', user.dialog).isDisabled()).toBe(true);
  await user.shoot('delete');
  await user.page.keyboard.type('g\n');
  // How long the super cluster takes to remove its namespaces is not the page's doing.
  await eventually(async () => expect((await vcm.request('GET', `/v1${PAGE}`)).status).toBe(404), 120);
  await user.sees('No clusters yet');
  await user.act('Delete tenant', { 'Type payments to confirm': 'payments' });
  await user.sees(/still has \d+ snapshots?, which would be destroyed/);
  await user.dialog.getByLabel('Also destroy its snapshots').check();
  await user.button('Delete tenant', user.dialog).click();
  await user.sees('Start with a tenant');
  await vcm.stop();
  await user.follow('Administrators');
  await user.sees('The manager does not answer');
  await user.shoot('manager-gone');
});
