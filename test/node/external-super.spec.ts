import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { decodeJwt } from 'jose';
import { HELPER_IMAGE } from '#libs/embedded/node/images';
import { output } from '../support/command.ts';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { container, deployment, pod, service } from '../support/manifests.ts';
import { PRIVATE, startOutsideHost } from '../support/outside-host.ts';

// One instance lends its embedded super cluster to the other, so the two also run side by side.
const lender = new Instance();
const vcm = new Instance({
  flags: [`--super-kubeconfig=${lender.super.kubeconfig}`, `--helper-image=${HELPER_IMAGE}`],
});
let dev;

beforeAll(async () => {
  await (await lender.start()).loadToolbox('kubectl');
  await vcm.start();
  dev = await vcm.createCluster('team', 'dev');
});

afterAll(async () => {
  await vcm.dispose();
  await lender.dispose();
});

const containers = async () =>
  (await lender.super.list(`pods -n ${dev.superName()}`)).map(({ metadata, status }) => [
    metadata.uid,
    status.containerStatuses[0].containerID,
  ]);

test('pods run in it, and reach their Services and their own API server', async () => {
  const command = ['nslookup', '-type=a', 'kubernetes.default.svc.cluster.local'];
  await dev.apply(
    pod('first', { restartPolicy: 'Never', containers: [container({ command })] }),
    deployment('web'),
    service('web'),
  );
  await dev.start(pod('client'));
  await eventually(async () => expect(await dev.sh('client', 'curl -sm 3 http://web')).toMatch(/^web-/));
  expect(await dev.sh('client', 'kubectl auth whoami')).toContain('system:serviceaccount:default:default');
});

test("its DNS answers the first pod's first question, though no range of pod addresses is given, and no stranger's", async () => {
  expect(await dev.run('logs first')).toMatch(/Name:.*\nAddress/);
  await dev.run('delete pod first');
  await using cleanUp = new AsyncDisposableStack();
  const stop = await startOutsideHost();
  cleanUp.defer(stop);
  const [{ endpoints, ports }] = (await lender.super.list(`endpointslices -n vc-${dev.id}`)).filter(
    ({ metadata }) => metadata.name === 'dns',
  );
  const ask = `const resolver = new (require('node:dns').promises.Resolver)(); resolver.setLocalAddress('${PRIVATE}');
    resolver.setServers(['${endpoints[0].addresses[0]}:${ports[0].port}']);
    resolver.resolve4('kubernetes.default.svc.cluster.local').then(console.log, ({ code }) => console.log(code))`;
  await eventually(
    async () =>
      expect(await output(['nsenter', '--net', `--target=${stop.pid}`, process.execPath, '-e', ask])).toBe('EREFUSED'),
    10,
  );
});

test('kill -9 and a restart disturb no pod', async () => {
  const before = await containers();
  await vcm.call('POST', '/v1/tenants/team/clusters', { name: 'late', version: '1.33' });
  await vcm.stop('SIGKILL');
  await vcm.start();
  expect((await vcm.call('GET', '/v1/tenants/team/clusters/late?wait=90')).phase).toBe('Running');
  await eventually(async () => expect(await dev.sh('client', 'curl -sm 3 http://web')).toMatch(/^web-/));
  expect(before).toHaveLength(2);
  expect(await containers()).toEqual(before);
});

test('a token has the audience and lifetime asked for, and is renewed after a restart', async () => {
  const serviceAccountToken = { path: 'token', audience: 'vault', expirationSeconds: 600 };
  const [{ metadata }] = await dev.start(
    pod('holder', {
      containers: [container({ volumeMounts: [{ name: 'token', mountPath: '/token' }] })],
      volumes: [{ name: 'token', projected: { sources: [{ serviceAccountToken }] } }],
    }),
  );
  const read = () => dev.sh('holder', 'cat /token/token');
  const first = decodeJwt(await read());
  expect([first.aud, first.exp - first.iat]).toEqual([['vault'], 600]);
  const secret = `secret vcm-token-${metadata.uid} -n ${dev.superName()}`;
  const renewAt = Date.parse((await lender.super.get(secret)).metadata.annotations['vcm.io/renew-at']);
  expect(Math.abs(renewAt / 1000 - first.iat - 480)).toBeLessThan(2);

  // No token may live under ten minutes, so the time that is recorded for its renewal is brought forward.
  await vcm.stop();
  const soon = new Date(Date.now() + 20_000);
  await lender.super.run(`annotate --overwrite ${secret} vcm.io/renew-at=${soon.toISOString()}`);
  await vcm.start();
  await eventually(async () => expect(decodeJwt(await read()).iat).toBeGreaterThanOrEqual(Math.floor(soon / 1000)));
  const review = {
    apiVersion: 'authentication.k8s.io/v1',
    kind: 'TokenReview',
    spec: { token: await read(), audiences: ['vault'] },
  };
  const { status } = JSON.parse(await dev.run('create -o json -f -', JSON.stringify(review)));
  expect(status).toMatchObject({ authenticated: true, user: { username: 'system:serviceaccount:default:default' } });
});

test('two installations on one super cluster leave each other alone', async () => {
  const other = await lender.createCluster('team', 'dev');
  await other.start(pod('client'));
  await vcm.call('DELETE', `${dev.path}?wait=120`);
  expect(await containers()).toEqual([]);
  expect(await other.sh('client', 'hostname')).toBe('client');
});

test('a cluster says so while its super cluster is down', async () => {
  const late = '/v1/tenants/team/clusters/late';
  await lender.stop();
  await eventually(async () =>
    expect((await vcm.call('GET', late)).conditions).toContainEqual(
      expect.objectContaining({ reason: 'SuperClusterDown' }),
    ),
  );
  await lender.start();
  expect((await vcm.call('GET', `${late}?wait=60`)).phase).toBe('Running');
});
