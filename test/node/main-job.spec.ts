import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { digest } from '#libs/domain/names';
import { claimPort } from '#libs/runtime/ports';
import { output } from '../support/command.ts';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { claim, container, deployment, pod, podWithClaim, service } from '../support/manifests.ts';
import { processesIn } from '../support/processes.ts';

const vcm = new Instance();
const ownCgroup = `vcm-${digest(vcm.dataDir)}`;
let dev, machineBefore;

async function machineState() {
  const settings = ['net/ipv4/ip_forward', 'vm/overcommit_memory', 'kernel/panic', 'kernel/panic_on_oops'];
  return {
    network: await output(['sh', '-c', 'ip -brief address; ip route; nft list ruleset']),
    mounts: readFileSync('/proc/self/mounts', 'utf8'),
    settings: settings.map((name) => readFileSync(`/proc/sys/${name}`, 'utf8')),
    // The tests beside this one have cgroups too.
    cgroups: await output(['sh', '-c', 'ls -d /sys/fs/cgroup/$0 /sys/fs/cgroup/*/$0 || true', ownCgroup]),
  };
}

beforeAll(async () => {
  machineBefore = await machineState();
  await (await vcm.start()).loadToolbox('kubectl');
  dev = await vcm.createCluster('team-a', 'dev');
});
afterAll(() => vcm.dispose());

test('a Deployment runs as containers in the cluster’s own super namespace', async () => {
  await dev.apply(deployment('web', 2), service('web'));
  await dev.run('rollout status deployment/web --timeout=90s');
  const copies = await vcm.super.list(`pods -n ${dev.superName()}`);
  expect(copies.map(({ metadata }) => metadata.name)).toEqual(await dev.names('pods'));
  for (const { status } of copies) expect(status.containerStatuses[0].containerID).toMatch(/^containerd:/);
  expect(await dev.names('nodes')).toEqual(['vcm-node']);
  await eventually(async () =>
    expect(await dev.events(copies[0].metadata.name)).toContain('Successfully assigned default/web-'),
  );
});

test('a pod reaches the Service by name, at its one address', async () => {
  await dev.start(pod('client'));
  await eventually(async () => expect(await dev.sh('client', 'curl -sm 3 http://web')).toMatch(/^web-/));
  const copy = await vcm.super.get(`service web -n ${dev.superName()}`);
  expect((await dev.get('service web')).spec.clusterIP).toBe(copy.spec.clusterIP);
});

test('kubectl in a pod reaches the virtual cluster, as the pod’s own account', async () => {
  await dev.run('create clusterrolebinding pods --clusterrole=view --serviceaccount=default:default');
  await eventually(async () =>
    expect(await dev.sh('client', 'kubectl get deployments -o name')).toBe('deployment.apps/web'),
  );
  expect(await dev.sh('client', 'kubectl auth whoami')).toContain('system:serviceaccount:default:default');
});

test('logs, exec, attach and port-forward work', async () => {
  expect(await dev.run('logs client')).toBe('serving');
  expect(await dev.attempt(['exec', '-i', 'client', '--', 'sh', '-c', 'cat; exit 7'], 'in')).toMatchObject({
    code: 7,
    stdout: 'in',
  });

  const command = ['sh', '-c', 'read line; echo "got $line"; sleep 1'];
  await dev.start(pod('reader', { containers: [container({ command, stdin: true, stdinOnce: true })] }));
  expect(await dev.run('attach -i reader', 'hello\n')).toContain('got hello');

  const port = await claimPort('127.0.0.1');
  const forward = dev.spawn(`port-forward pod/client ${port}:8080`);
  await once(forward.stdout, 'data');
  const page = await output(['curl', '-s', `http://127.0.0.1:${port}`]).finally(() => forward.kill());
  expect(page).toBe('client');
});

test('Ctrl-C leaves the machine as it was, and the next start loses nothing', async () => {
  await dev.apply(claim('data'));
  await dev.start(podWithClaim('keeper', 'data'));
  await dev.sh('keeper', 'echo kept >/data/note');

  expect((await machineState()).cgroups).not.toBe('');
  expect(await vcm.stop('SIGINT')).toBe(0);
  expect(processesIn(vcm.dataDir)).toEqual([]);
  expect(await machineState()).toEqual(machineBefore);

  await vcm.start();
  await eventually(async () => expect(await dev.sh('keeper', 'cat /data/note')).toBe('kept'));
  await eventually(async () => expect(await dev.sh('client', 'curl -sm 3 http://web')).toMatch(/^web-/));
});

test('after kill -9 in the middle of a create, a restart finishes it and old kubeconfigs work', async () => {
  const late = await vcm.call('POST', '/v1/tenants/team-a/clusters', { name: 'late', version: '1.33' });
  await eventually(() => expect(processesIn(join(vcm.dataDir, 'clusters', late.id))).not.toEqual([]));
  expect((await vcm.call('GET', '/v1/tenants/team-a/clusters/late')).phase).toBe('Pending');
  await vcm.stop('SIGKILL');
  await eventually(() => expect(processesIn(vcm.dataDir)).toEqual([]));

  await vcm.start();
  expect(await vcm.call('GET', '/v1/tenants/team-a/clusters/late?wait=90')).toMatchObject({
    id: late.id,
    phase: 'Running',
  });
  await eventually(async () => expect(await dev.sh('keeper', 'cat /data/note')).toBe('kept'));
});

test('deleting a cluster leaves no process, file, volume, super namespace or credential', async () => {
  const dir = join(vcm.dataDir, 'clusters', dev.id);
  const token = await dev.run('create token default');
  expect((await vcm.request('DELETE', `${dev.path}?wait=120`)).status).toBe(200);
  expect(processesIn(dir)).toEqual([]);
  expect(existsSync(dir)).toBe(false);
  expect((await vcm.super.names('namespaces')).filter((name) => name.includes(dev.id))).toEqual([]);
  await eventually(() => expect(readdirSync(join(vcm.dataDir, 'super', 'node', 'volumes'))).toEqual([]));
  expect((await vcm.request('GET', dev.path)).status).toBe(404);
  expect(await dev.refusal(`get --raw /api --token ${token}`)).toContain('no such cluster');

  await vcm.createCluster('team-a', 'dev');
  expect(await dev.refusal('get --raw /api')).toContain('expired or was revoked');
});
