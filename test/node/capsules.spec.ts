import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { deployment } from '../support/manifests.ts';
import { TOOLBOX as image } from '../support/toolbox.ts';

const vcm = new Instance();
let dev, all;

beforeAll(async () => {
  await (await vcm.start()).loadToolbox();
  await vcm.poolIsFull();
  dev = await vcm.createCluster('team', 'dev', { nodeView: 'nodeless', quota: { cpu: 2 } });
  await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
  all = `${dev.path}/capsules`;
});
afterAll(() => vcm.dispose());

const exec = (command, fields = {}) => vcm.call('POST', `${all}/site/exec`, { command, ...fields });

test('a capsule of two containers runs, serves, and keeps its volume through a stop', async () => {
  const serve = 'trap exit TERM; echo "$GREETING" >>/www/index.html; echo up; httpd -f -p 8080 -h /www & wait';
  const created = await vcm.call('POST', `${all}?wait=60`, {
    name: 'site',
    containers: [
      { name: 'web', image, command: serve, env: { GREETING: '$(HOME) $$' }, cpu: 0.25, memory: 64, ports: [8080] },
      { name: 'side', image, command: ['sh', '-c', 'trap exit TERM; sleep 600 & wait'] },
    ],
    volumes: [{ name: 'www', mountPath: '/www', size: '1Gi' }],
    restart: 'Always',
  });
  expect(created).toMatchObject({
    state: 'Running',
    address: expect.stringMatching(/^10\./),
    host: 'site.default.svc.cluster.local',
  });
  expect((await dev.list('pods'))[0].spec.containers[0].resources.requests).toEqual({ cpu: '250m', memory: '64Mi' });
  await eventually(
    async () =>
      expect(await exec('curl -sSm 3 http://site:8080', { container: 'side' })).toEqual({
        stdout: '$(HOME) $$\n',
        stderr: '',
        exitCode: 0,
      }),
    30,
  );
  expect(await exec('cat; echo bad >&2; exit 4', { stdin: 'héllo' })).toEqual({
    stdout: 'héllo',
    stderr: 'bad\n',
    exitCode: 4,
  });
  expect((await vcm.request('POST', `${all}/site/exec`, { command: 'yes' })).body.detail).toContain('more than 4 MiB');
  expect(
    (await vcm.request('POST', `${all}/site/exec`, { command: ['sleep', '9'], timeout: 0.5 })).body.detail,
  ).toContain('had not ended');
  expect(await vcm.call('GET', `${all}/site/logs`)).toBe('up\n');

  expect((await vcm.call('POST', `${all}/site/stop?wait=60`)).state).toBe('Stopped');
  expect([await dev.names('pods'), (await vcm.request('GET', `${all}/site/logs`)).status]).toEqual([[], 409]);
  await vcm.call('POST', `${dev.path}/sleep?wait=60`);
  expect((await vcm.cli(['capsule', 'start', 'team/dev/site'])).stdout).toBe('site is Running.\n');
  await eventually(async () => expect((await exec('wc -l </www/index.html')).stdout).toBe('2\n'));
  expect((await vcm.request('DELETE', `${all}/site?wait=60`)).status).toBe(204);
  expect(await dev.names('pods,pvc,deployments,services')).toEqual(['kubernetes']);
});

test('one that ends shows its exit code, and runs again on start', async () => {
  await vcm.call('POST', all, {
    name: 'task',
    containers: [{ image, command: 'cat /proc/sys/kernel/random/uuid; exit 3' }],
  });
  const ended = () =>
    eventually(async () =>
      expect((await vcm.call('GET', all)).items).toMatchObject([{ state: 'Failed', containers: [{ exitCode: 3 }] }]),
    );
  await ended();
  const first = await vcm.call('GET', `${all}/task/logs`);
  await vcm.call('POST', `${all}/task/start?wait=60`);
  await ended();
  expect(await vcm.call('GET', `${all}/task/logs`)).not.toBe(first);
  await vcm.cli(['delete', 'capsule', 'team/dev/task']);
});

test.each([
  ['no image', { image: 'absent.test/none:1' }, /ErrImagePull|ImagePullBackOff/],
  ['no such command', { image, command: ['nothing'] }, /executable file not found/],
  ['too much CPU', { image, cpu: 3 }, /Over the cluster's quota for cpu/],
])('one with %s says why it cannot start', async (what, container, message) => {
  const name = what.toLowerCase().replaceAll(' ', '-');
  expect((await vcm.call('POST', `${all}?wait=60`, { name, containers: [container] })).message).toMatch(message);
  await vcm.call('DELETE', `${all}/${name}?wait=60`);
});

test("a capsule neither takes over nor harms the tenant's own objects", async () => {
  await dev.apply(deployment('taken', 0));
  const { status, body } = await vcm.request('POST', all, {
    name: 'taken',
    containers: [{ image }],
    restart: 'Always',
  });
  expect([status, body.detail]).toEqual([409, 'The cluster has another Deployment named "taken"']);
  expect([(await vcm.call('GET', all)).items, await dev.names('deployments')]).toEqual([[], ['taken']]);
});

test('vcm run streams the output, exits with the code, and leaves nothing', async () => {
  expect(await vcm.cli(['run', image, '-e', 'A=b=c', '--', 'sh', '-c', 'echo $A; sleep 1; echo done; exit 7'])).toEqual(
    { code: 7, stdout: 'b=c\ndone\n', stderr: '' },
  );
  expect(await vcm.cli(['run', image, '--', 'sh', '-c', 'echo quick; exit 3'])).toEqual({
    code: 3,
    stdout: 'quick\n',
    stderr: '',
  });
  expect(await vcm.cli(['run', 'absent.test/none:1'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('does not start'),
  });
  await eventually(async () => expect(await dev.names('pods,jobs')).toEqual([]));
  expect(JSON.stringify(await vcm.call('GET', '/v1/audit?limit=1000'))).not.toMatch(/GREETING|b=c/);
});
