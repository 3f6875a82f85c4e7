import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { KubeClient } from '#libs/kube/client';
import { CONFIG_MAPS } from '#libs/kube/resources';
import { LeasedShares } from '#libs/leases/leased-shares';
import { createLogger } from '#libs/runtime/logger';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';

const vcm = new Instance({ hasNode: false });
let dev, client;

beforeAll(async () => {
  writeFileSync(join(vcm.dir, 'policy.yaml'), 'etcdSize: 16Mi');
  vcm.options.flags = [`--policy=${join(vcm.dir, 'policy.yaml')}`];
  dev = await (await vcm.start()).createCluster('team', 'dev');
  client = await dev.client();
});
afterAll(async () => {
  await client?.close();
  await vcm.dispose();
});

const large = (name) => ({
  metadata: { name, namespace: 'default' },
  data: { a: randomBytes(250_000).toString('hex') },
});

async function fill(nameOf) {
  for (let number = 0; number < 500; number++) await client.apply(CONFIG_MAPS, large(nameOf()));
}

test('an etcd that is full of history takes writes again by itself', async () => {
  await expect(fill(() => 'churned')).rejects.toThrow('database space exceeded');
  await eventually(() => client.apply(CONFIG_MAPS, large('churned')));
  expect(await dev.names('configmaps')).toContain('churned');
});

test('one that is full of objects says so, and recovers when some are deleted', async () => {
  const storage = async () => (await vcm.call('GET', dev.path)).conditions.find(({ type }) => type === 'StorageReady');
  let made = 0;
  await eventually(async () => {
    await expect(fill(() => `kept-${made++}`)).rejects.toThrow('database space exceeded');
    expect(await storage()).toMatchObject({ status: 'False', message: expect.stringContaining('16Mi') });
  }, 90);
  await eventually(() => dev.run('delete configmaps --all --wait=false'));
  await eventually(async () => expect(await storage()).toMatchObject({ status: 'True' }));
  await eventually(() => client.apply(CONFIG_MAPS, large('after')));
});

test("a process's log is read by REST, and high availability is refused", async () => {
  expect(await vcm.call('GET', `${dev.path}/logs?program=coredns`)).toContain('CoreDNS-');
  const { body } = await vcm.request('POST', '/v1/tenants/team/clusters', { name: 'a', highAvailability: true });
  expect(body.detail).toContain('needs the kubernetes driver');
});

test('a worker that is cut off may write no more before another takes its share', async () => {
  const connection = await vcm.super.connection();
  const [cut, other] = ['cut', 'other'].map((name) => {
    const own = new KubeClient(connection);
    const shares = new LeasedShares({
      client: own,
      lease: { namespace: 'default', name: 'test' },
      name,
      log: createLogger('silent'),
    });
    shares.join();
    return { own, shares };
  });
  const keys = Array.from({ length: 50 }, (_, index) => `key-${index}`);
  const heldBy = ({ shares }) => keys.filter((key) => shares.holds(key));
  await eventually(() => {
    expect([...heldBy(cut), ...heldBy(other)].sort()).toEqual(keys.toSorted());
    expect(Math.min(heldBy(cut).length, heldBy(other).length)).toBeGreaterThan(0);
  });
  const writer = new KubeClient(connection, () => cut.shares.requireLease());
  const write = () => writer.apply(CONFIG_MAPS, { metadata: { namespace: 'default', name: 'guarded' } });
  await write();
  await cut.own.close();
  await new Promise((resolve) => other.shares.onChange(async () => resolve()));
  expect(heldBy(other)).toEqual(keys);
  await expect(write()).rejects.toThrow('lost its lease');
  await Promise.all([cut, other].map(({ shares }) => shares[Symbol.asyncDispose]()));
  await Promise.all([writer.close(), other.own.close()]);
});
