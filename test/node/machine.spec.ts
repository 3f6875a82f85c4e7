import { Resolver } from 'node:dns/promises';
import { readFileSync, statfsSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { parseQuantity } from '#libs/contract/kube-quantity';
import { output } from '../support/command.ts';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { claim, container, object, pod, podWithClaim } from '../support/manifests.ts';
import { expectPrivateImagesKept } from '../support/private-images.ts';
import { processesIn } from '../support/processes.ts';

// Its data directory is a small disk of its own, which a tenant will try to fill.
const vcm = new Instance({ policy: { defaultLimits: { memory: '200Mi' } } });
const freeBytes = () => statfsSync(vcm.dataDir).bavail * statfsSync(vcm.dataDir).bsize;
let a, b;

beforeAll(async () => {
  await output(['sh', '-c', 'mkdir "$0" && mount -t tmpfs -o size=3G tmpfs "$0"', vcm.dataDir]);
  await (await vcm.start()).loadToolbox();
  [a, b] = await Promise.all([vcm.createCluster('a', 'dev'), vcm.createCluster('b', 'dev')]);
});
afterAll(async () => {
  await vcm.stop();
  await output(['umount', '--lazy', vcm.dataDir]);
  await vcm.dispose();
});

/** The lowest memory limit of a process's cgroup and those above it. */
function memoryLimitOf(pid) {
  const cgroups = readFileSync(`/proc/${pid}/cgroup`, 'utf8');
  const v1 = /:memory:(.*)/.exec(cgroups)?.[1];
  if (v1)
    return Number(
      /hierarchical_memory_limit (\d+)/.exec(readFileSync(`/sys/fs/cgroup/memory${v1}/memory.stat`, 'utf8'))[1],
    );
  return Number(readFileSync(`/sys/fs/cgroup${/^0::(.*)/m.exec(cgroups)[1]}/memory.max`, 'utf8'));
}

test('a control plane has a part of the memory, and so have the pods together', async () => {
  const programs = processesIn(join(vcm.dataDir, 'clusters', a.id));
  expect(programs.map(({ name }) => name)).toEqual(expect.arrayContaining(['etcd', 'kube-apiserver']));
  for (const { pid } of programs) expect(memoryLimitOf(pid)).toBeLessThan(totalmem() / 2);
  const { allocatable } = (await vcm.super.get('node vcm-node')).status;
  expect(parseQuantity(allocatable.memory)).toBeLessThan(totalmem() * 0.7);
});

test("a cluster's DNS answers its pods, and not this machine", async () => {
  await a.start(pod('client'));
  const { dnsPort } = JSON.parse(readFileSync(join(vcm.dataDir, 'clusters', a.id, 'ports.json'), 'utf8'));
  const resolver = new Resolver({ tries: 1 });
  resolver.setServers([`${new URL((await vcm.super.connection()).server).hostname}:${dnsPort}`]);
  for (const name of ['kubernetes.default.svc.cluster.local', 'example.com'])
    await expect(resolver.resolve4(name)).rejects.toMatchObject({ code: 'EREFUSED' });
  expect(await a.sh('client', 'nslookup -type=a kubernetes.default.svc.cluster.local')).toMatch(/Name:.*\nAddress/);
});

test("a hand-written endpoint at another cluster's pod is withdrawn, though its own cluster does not answer", async () => {
  const [{ status }] = await b.start(pod('neighbour'));
  const { labels } = (await vcm.super.get(`namespace ${a.superName()}`)).metadata;
  const metadata = {
    labels: { ...labels, 'kubernetes.io/service-name': 'manual' },
    annotations: { 'vcm.io/name': 'manual', 'vcm.io/namespace': 'default' },
  };
  const { pid } = processesIn(join(vcm.dataDir, 'clusters', a.id)).find(({ name }) => name === 'kube-apiserver');
  process.kill(pid, 'SIGSTOP');
  try {
    // As if its own pod had had the address before.
    await vcm.super.apply(
      object('EndpointSlice', `${a.superName()}/vcm.manual`, {
        metadata,
        addressType: 'IPv4',
        endpoints: [{ addresses: [status.podIP] }],
      }),
    );
    await eventually(
      async () => expect((await vcm.super.get(`endpointslice vcm.manual -n ${a.superName()}`)).endpoints).toBeNull(),
      10,
    );
  } finally {
    process.kill(pid, 'SIGCONT');
  }
});

test('a private image runs for its own tenant alone, and public and loaded ones without a registry', () =>
  expectPrivateImagesKept(vcm, a, b));

test('a pod without limits is killed at the default one', async () => {
  await a.apply(
    pod('glutton', {
      restartPolicy: 'Never',
      containers: [container({ command: ['sh', '-c', 'head -c 400m /dev/zero | tail'] })],
    }),
  );
  await eventually(async () =>
    expect((await a.get('pod glutton')).status.containerStatuses[0].state.terminated.exitCode).toBe(137),
  );
});

test("a tenant's volumes fill no more than their share of the disk, however large they are", async () => {
  await Promise.all([a.apply(claim('vast', '100Gi')), b.apply(claim('small'))]);
  await Promise.all([a.start(podWithClaim('vast', 'vast')), b.start(podWithClaim('small', 'small'))]);
  expect(await a.sh('vast', 'dd if=/dev/zero of=/data/big bs=1M oflag=direct 2>&1; true')).toContain('No space');
  expect(freeBytes()).toBeGreaterThan(700 * 2 ** 20);
  expect(await b.sh('small', 'dd if=/dev/zero of=/data/file bs=1M count=50 2>&1')).toContain('50+0 records out');
});

test("a pod that fills the node's disk is evicted, and takes nothing from the others", async () => {
  await a.start(pod('hoarder'));
  await a.attempt(['exec', 'hoarder', '--', 'dd', 'if=/dev/zero', 'of=/tmp/big', 'bs=1M', 'oflag=direct']);
  expect(freeBytes()).toBeGreaterThan(700 * 2 ** 20);
  await vcm.call('POST', '/v1/tenants', { name: 'c' });
  await eventually(async () => expect(await a.events('hoarder')).toContain("The node's disk is full"), 90);
  // While a write waits for room, ext4 does not hand freed blocks back to the machine.
  const write = 'until dd if=/dev/zero of=/tmp/file bs=1M count=300; do usleep 5000; done 2>/dev/null';
  await b.sh('small', `timeout 90 sh -c '${write}'`);
  await eventually(async () => expect(await a.names('pods')).not.toContain('hoarder'));
  await b.start(pod('later'));
  expect(await b.sh('small', 'ls /data')).toBe('file');
}, 300_000);
