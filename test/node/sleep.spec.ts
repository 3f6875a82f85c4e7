import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { claim, container, deployment, object, pod, podWithClaim, service } from '../support/manifests.ts';
import { processesIn } from '../support/processes.ts';
import { sqlOf } from '../support/sql.ts';

const vcm = new Instance();
let dev;

beforeAll(async () => {
  await (await vcm.start()).loadToolbox();
  dev = await vcm.createCluster('team', 'dev');
});
afterAll(() => vcm.dispose());

const dir = () => join(vcm.dataDir, 'clusters', dev.id);
const shown = () => vcm.call('GET', dev.path);
const putToSleep = (body) => vcm.request('POST', `${dev.path}/sleep?wait=90`, body);
const setPolicy = (sleepPolicy) => vcm.call('PATCH', dev.path, { sleepPolicy });
const expectShown = (fields, seconds = 60) =>
  eventually(async () => expect(await shown()).toMatchObject(fields), seconds);

test('an idle cluster falls asleep, though not under an open watch, and kubectl wakes it', async () => {
  expect((await shown()).sleepPolicy).toEqual({ afterIdle: 1800, stopWorkloads: false, force: false });
  const watch = dev.spawn('get --raw /api/v1/namespaces?watch=1');
  await once(watch.stdout, 'data');
  await setPolicy({ afterIdle: 5 });
  await sleep(8000);
  expect([(await shown()).phase, watch.exitCode]).toEqual(['Running', null]);
  watch.kill();
  await expectShown({ phase: 'Sleeping' });
  expect(processesIn(dir())).toEqual([]);
  await dev.run('create cronjob nightly --image=none --schedule=@yearly');
});

test('by default, a CronJob or a pod keeps it awake', async () => {
  await expectShown({ phase: 'Running', sleepObstacle: 'It has CronJobs.' });
  await dev.start(pod('bare'));
  await dev.run('delete cronjob nightly');
  await expectShown({ phase: 'Running', sleepObstacle: 'It has pods.' });
});

test('a bare pod makes a request and a timer refuse, and is named', async () => {
  expect((await putToSleep()).body).toMatchObject({ status: 409, detail: expect.stringContaining('default/bare') });
  await setPolicy({ afterIdle: 5, stopWorkloads: true });
  await expectShown({ phase: 'Running', sleepObstacle: expect.stringContaining('default/bare') });
  await setPolicy({ afterIdle: null });
  expect(await dev.sh('bare', 'hostname')).toBe('bare');
});

test('forced sleep stops everything, and waking brings back what controllers own, with its data and addresses', async () => {
  const template = { spec: { restartPolicy: 'Never', terminationGracePeriodSeconds: 1, containers: [container()] } };
  await dev.apply(
    claim('data'),
    deployment('web', 1, podWithClaim('any', 'data').spec),
    service('web'),
    object('Job', 'long', { spec: { backoffLimit: 0, template } }),
  );
  await eventually(() => dev.sh('deployment/web', 'echo kept >/data/note'));
  await eventually(() => dev.sh('job/long', 'true'));
  const { clusterIP } = (await dev.get('service web')).spec;
  const token = await dev.run('create token default');
  const forVault = await dev.run('create token default --audience=vault');
  const stopped = await dev.names('pods');
  const subsets = [{ addresses: [{ ip: (await dev.get('pod bare')).status.podIP }], ports: [{ port: 8080 }] }];
  await dev.apply(service('manual', { selector: undefined }), object('Endpoints', 'manual', { subsets }));
  const handWritten = () =>
    vcm.super.names(`endpointslices -n ${dev.superName()} -l kubernetes.io/service-name=manual`);
  await eventually(async () => expect(await handWritten()).toHaveLength(1));

  expect((await vcm.cli(['sleep', 'team/dev', '--force'])).stdout).toBe('team/dev is Sleeping.\n');
  expect([processesIn(dir()), await vcm.super.names(`pods -n ${dev.superName()}`)]).toEqual([[], []]);
  expect(await handWritten()).toEqual([]);

  const forged = `${token.slice(0, -8)}AAAAAAAA`;
  for (const stranger of ['nonsense', forged, forVault, 'vcm_bcdfghjklm_guess'])
    await dev.refusal(`get pods --token ${stranger}`);
  await vcm.stop();
  await vcm.start();
  await sleep(1000);
  expect([(await shown()).phase, processesIn(dir())]).toEqual(['Sleeping', []]);

  expect((await dev.names('pods')).filter((name) => stopped.includes(name))).toEqual([]);
  expect((await dev.get('service web')).spec.clusterIP).toBe(clusterIP);
  await eventually(async () => expect(await dev.sh('deployment/web', 'cat /data/note')).toBe('kept'));
  await eventually(async () => expect(await dev.sh('job/long', 'curl -sm 3 web')).toMatch(/^web-/));
  expect((await dev.get('job long')).status.failed).toBeUndefined();
  await dev.run('delete job long');
});

test.each([0, 30, 150, 1500])(
  'a call %i ms into falling asleep succeeds, and the workloads come back',
  async (delayMs) => {
    await vcm.call('POST', `${dev.path}/sleep`, { force: true });
    await sleep(delayMs);
    await dev.run(`create configmap after-${delayMs}`);
    await expectShown({ phase: 'Running' });
    await eventually(async () => expect(await dev.sh('deployment/web', 'cat /data/note')).toBe('kept'));
  },
);

test('many calls at once wake it once', async () => {
  await using cleanUp = new AsyncDisposableStack();
  const sql = cleanUp.adopt(await sqlOf(vcm), (each) => each.end());
  const client = cleanUp.adopt(await dev.client(), (each) => each.close());
  // Each wake begins a new epoch.
  const epoch = async () => (await sql.query('SELECT epoch FROM "Cluster" WHERE id = $1', [dev.id])).rows[0].epoch;
  const callAtOnce = () => Promise.all(Array.from({ length: 20 }, () => client.text('/readyz')));
  // On connections that are already open, the calls arrive together.
  await callAtOnce();
  expect([(await putToSleep()).body.phase, processesIn(dir())]).toEqual(['Sleeping', []]);
  const asleep = await epoch();
  expect(await callAtOnce()).toEqual(Array(20).fill('ok'));
  expect(await epoch()).toBe(asleep + 1);
  expect(processesIn(dir()).filter(({ name }) => name === 'kube-apiserver')).toHaveLength(1);
});

test('a schedule puts a cluster to sleep, and wakes one', async () => {
  expect(
    (await vcm.request('PATCH', dev.path, { sleepPolicy: { schedule: { sleep: '0 0 30 2 *' } } })).body.detail,
  ).toContain('cron fields');
  // Each waits for a full minute, so two clusters wait for the same one.
  const { path } = await vcm.createCluster('team', 'early');
  expect((await vcm.call('POST', `${path}/sleep?wait=90`)).phase).toBe('Sleeping');
  await vcm.call('PATCH', path, { sleepPolicy: { schedule: { sleep: '0 0 29 2 *', wake: '* * * * *' } } });
  await setPolicy({ schedule: { sleep: '* * * * *', timeZone: 'Asia/Kolkata' } });
  await expectShown({ phase: 'Sleeping' }, 80);
  await eventually(async () => expect((await vcm.call('GET', path)).phase).toBe('Running'), 80);
});

test('deleting a sleeping cluster leaves nothing', async () => {
  await setPolicy({});
  expect((await putToSleep()).body.phase).toBe('Sleeping');
  expect((await vcm.request('DELETE', `${dev.path}?wait=90`)).status).toBe(200);
  expect([existsSync(dir()), (await vcm.super.names('namespaces')).filter((name) => name.includes(dev.id))]).toEqual([
    false,
    [],
  ]);
});
