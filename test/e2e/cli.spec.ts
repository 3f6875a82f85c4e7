import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { CliUser } from '../support/cli-user.ts';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';

const vcm = new Instance({ hasNode: false });
const userWith = (key) => new CliUser(vcm.dir, { VCM_SERVER: vcm.url, VCM_TOKEN: key });
const admin = userWith(vcm.adminKey);
let dev;

beforeAll(async () => {
  await vcm.start();
  dev = await vcm.createCluster('team', 'dev');
});
afterAll(() => vcm.dispose());

const kubeconfigs = async () => (await vcm.call('GET', `${dev.path}/kubeconfigs`)).items;
const phases = async () => (await vcm.call('GET', '/v1/clusters')).items.map(({ name, phase }) => `${name} ${phase}`);
const expectOnlyDev = () => eventually(async () => expect(await phases()).toEqual(['dev Running']), 30);

test('as a plugin of kubectl it goes by that name', async () => {
  expect(await admin.run('kubectl vc get clusters -o name')).toBe('team/dev');
  expect(await admin.run('kubectl vc connect --help')).toMatch(/^Usage: kubectl vc connect /);
  expect((await admin.attempt('kubectl vc get team/none')).stderr).toMatch(/^kubectl vc: .*no cluster/);
});

test('the exit code tells the kind of failure', async () => {
  const codeOf = async (line, env) => (await admin.attempt(line, { env })).code;
  expect(await codeOf('vcm create tenant team')).toBe(1);
  expect([await codeOf('vcm list --nonsense'), await codeOf('vcm get nonsense')]).toEqual([2, 2]);
  expect(await codeOf('vcm list', { VCM_TOKEN: 'wrong' })).toBe(3);
  expect(await codeOf('vcm list', { VCM_TOKEN: '', VCM_ADMIN_TOKEN: vcm.adminKey })).toBe(3);
  expect(await codeOf('vcm get team/none')).toBe(4);
  expect(await codeOf(`vcm list --server=http://127.0.0.1:${vcm.gatewayPort}`)).toBe(5);
});

test('keys and members are made, and show in whoami and the audit log', async () => {
  const reader = userWith(await admin.run('vcm create key team reader --role view --ttl 1h'));
  expect(JSON.parse(await reader.run('vcm whoami -o json')).tenants).toEqual([{ name: 'team', role: 'view' }]);
  const [{ createdAt, expiresAt }] = (await vcm.call('GET', '/v1/tenants/team/keys')).items;
  expect((Date.parse(expiresAt) - Date.parse(createdAt)) / 3_600_000).toBeCloseTo(1, 1);
  expect(await userWith(await admin.run('vcm create platform-key other')).run('vcm whoami')).toContain('platform adm');

  expect(await admin.run('vcm create administrator ops@example.com')).toMatch(/^administrator \w+ created$/);
  const member = await admin.run('vcm create member team developers --group --role edit -o name');
  expect(await admin.run(`vcm get member ${member}`)).toMatch(/group +developers +edit/);
  const rows = (await admin.run('vcm audit team --action POST --limit 2')).split('\n');
  expect(rows.slice(1)).toEqual([expect.stringMatching(/201 .*members/), expect.stringMatching(/201 .*keys/)]);
});

test('a directory is applied, and usage, prices and any other route are read', async () => {
  mkdirSync(admin.path('platform'));
  writeFileSync(admin.path('platform', 'prices.yml'), 'kind: Prices\ncurrency: EUR\ncpuHours: 2\n');
  writeFileSync(admin.path('platform', 'team.json'), '{"kind": "Tenant", "name": "b", "budget": {"memory": "8Gi"}}');
  writeFileSync(admin.path('platform', 'README.md'), 'Ours.');
  await admin.run('vcm apply -f platform');
  expect(await admin.run('vcm usage b')).toMatch(/memory +0 +8Gi/);
  expect(await admin.run('vcm get prices')).toContain('cpuHours: 2');
  await admin.run('vcm delete prices');
  expect((await admin.attempt('vcm get prices')).stdout).not.toContain('EUR');
  const changed = await admin.run(['vcm', 'api', 'PATCH', dev.path, '-d', 'description: mine']);
  expect(JSON.parse(changed).description).toBe('mine');
});

test('pods are listed and watched, and an event cannot steer the terminal', async () => {
  const watch = admin.start('vcm get pods team/dev --watch');
  await eventually(() => dev.run('run web --image=web'));
  await watch.says(/team\/dev\/default\/web .*Pending/);
  await dev.run('delete pod web --force');
  await watch.says(/web +Deleted/).finally(() => watch.child.kill());
  const involvedObject = { kind: 'Pod', namespace: 'default', name: 'web' };
  await dev.apply({ apiVersion: 'v1', kind: 'Event', metadata: { name: 'e' }, involvedObject, message: 'a\u001B[2Jb' });
  expect(await admin.run('vcm get events team/dev')).toMatch(/default\/Pod\/web .* a \[2Jb/);
});

test('bash completes commands, flags, choices and names', async () => {
  const script = 'source <(vcm completion bash); COMP_WORDS=(vcm "$@"); COMP_CWORD=$#; _vcm; echo "${COMPREPLY[*]}"';
  const complete = (...words) => admin.run(['bash', '-c', script, 'bash', ...words]);
  expect(await complete('log')).toBe('login logout logs');
  expect(await complete('exec', '--eph')).toBe('--ephemeral');
  expect(await complete('create', 'key', '--role', '=')).toBe('admin edit view');
  expect(await complete('connect', '--role', 'view', '')).toBe('team/dev');
  expect(await complete('get', 'tenant', 't')).toBe('team');
  expect(await complete('apply', '-f', '')).toBe('');
});

test('kubectl completes the plugin', async () => {
  writeFileSync(admin.path('bin', 'kubectl_complete-vc'), await admin.run('vcm completion kubectl'), { mode: 0o755 });
  expect(await admin.run('kubectl __complete vc list --output=y')).toMatch(/^--output=yaml\n/);
  expect(await admin.run('kubectl __complete vc sleep te')).toMatch(/^team\/dev\n/);
});

describe('exec', () => {
  test("passes on input, output and the exit code, and revokes the command's kubeconfig", async () => {
    const before = await kubeconfigs();
    const script = 'cat; printf %s "$VCM_TOKEN"; echo "$KUBECONFIG" >where; kubectl auth can-i create pods; exit 7';
    const command = ['vcm', 'exec', 'team/dev', '--role=view', '--', 'sh', '-c', script];
    expect(await admin.attempt(command, { input: 'in\n' })).toMatchObject({ code: 7, stdout: 'in\nno\n' });
    expect(existsSync(readFileSync(admin.path('where'), 'utf8').trim())).toBe(false);
    expect((await admin.attempt('vcm exec team/dev -- no-such-command')).code).toBe(127);
    expect(await kubeconfigs()).toEqual(before);
  });

  test('--ephemeral leaves alone a cluster that it did not make', async () => {
    expect((await admin.attempt('vcm exec team/dev --ephemeral -- touch ran')).code).toBe(125);
    expect([existsSync(admin.path('ran')), await phases()]).toEqual([false, ['dev Running']]);
  });

  test('--ephemeral gives a cluster with a ttl, removes it after a failure, and shows progress', async () => {
    const script = 'kubectl get --raw /readyz; VCM_TOKEN=$(cat key) vcm get $VCM_CLUSTER -o yaml; exit 9';
    writeFileSync(admin.path('key'), vcm.adminKey);
    const job = admin.startOnTerminal(`vcm exec team --ephemeral -- sh -c '${script}'`);
    expect(await job.ended).toBe(9);
    expect(job.said).toMatch(/ok[^]*expiresAt: [^]*team\/exec-\w+ is deleted/);
    expect(job.said).toMatch(/Waiting for team\/exec-\w+, which is \w+ \(\d+s\)/);
    expect(await phases()).toEqual(['dev Running']);
  });

  test('--ephemeral makes no cluster that it could not delete', async () => {
    const refused = await userWith(await vcm.createKey('team', 'edit')).attempt('vcm exec team --ephemeral -- true');
    expect(refused).toMatchObject({ code: 125, stderr: expect.stringContaining('needs the role admin') });
    expect(await phases()).toEqual(['dev Running']);
  });

  test('a signal ends the command and its cluster', async () => {
    const ci = userWith(await vcm.createKey('team', 'admin'));
    const job = ci.start(['vcm', 'exec', 'team/ci', '--ephemeral', '--', 'sh', '-c', 'echo began; exec sleep 100']);
    await job.says(/began/);
    job.child.kill('SIGTERM');
    expect(await job.ended).toBe(143);
    await expectOnlyDev();
  });

  test('a signal while the cluster starts removes it', async () => {
    const job = admin.start('vcm exec team/early --ephemeral --version=1.33 -- touch ran');
    await eventually(async () => expect(await phases()).toContain('early Pending'));
    job.child.kill('SIGINT');
    expect([await job.ended, existsSync(admin.path('ran'))]).toEqual([130, false]);
    await expectOnlyDev();
  });
});
