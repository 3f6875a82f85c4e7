import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import pg from 'pg';
import { eventually } from '../support/eventually.ts';
import { FaultyProxy } from '../support/faulty-proxy.ts';
import { object, pod, service } from '../support/manifests.ts';
import { Platform } from '../support/platform.ts';
import { processesIn } from '../support/processes.ts';
import { ON_SIMULATED, SimulatedNodes } from '../support/simulated-nodes.ts';
import { Witness } from '../support/witness.ts';

const CLUSTERS = '/v1/tenants/team/clusters';
const platform = new Platform();
const proxy = new FaultyProxy();
let vcm, dev, witness, nodes;

beforeAll(async () => {
  await platform.start();
  const kubeconfig = join(platform.dir, 'proxy.kubeconfig');
  await proxy.start(platform.super, kubeconfig);
  vcm = await platform.instance({ kubeconfig, env: { DATABASE_URL: platform.databaseUrl } }).start();
  dev = await vcm.createCluster('team', 'dev');
  witness = await Witness.open(vcm, dev);
  nodes = new SimulatedNodes(await vcm.super.client());
  await nodes.add('sim-1');
}, 400_000);

afterAll(async () => {
  await Promise.all([witness?.close(), nodes?.close(), proxy.close?.()]);
  await platform.dispose();
});

const restart = async () => {
  await vcm.stop('SIGKILL');
  await vcm.start();
};

/** Begins something, and kills vcm after each of the calls in turn, before it has the answer. */
async function killAfterEach(id, calls, begin) {
  const next = (call) =>
    new Promise((resolve) => {
      proxy.after = ({ method, url }) =>
        url.includes(id()) && call.test(`${method} ${url}`) && resolve(vcm.child.kill('SIGKILL'));
    });
  let killed = next(calls[0]);
  await begin().catch(() => undefined);
  for (const following of [...calls.slice(1), /^never/]) {
    await killed;
    killed = next(following);
    // The next call may come before it has said that it is up.
    await restart().catch((error) => vcm.child.signalCode === 'SIGKILL' || Promise.reject(error));
  }
}

describe('no harm is done by', () => {
  test(
    'kill -9 at each step of a create and of a delete',
    () =>
      witness.during(async () => {
        const steps = [
          'namespaces/vc-\\w+\\?',
          'services/api',
          'services/control-plane-0',
          'networkpolicies',
          'secrets',
          'statefulsets',
        ];
        await killAfterEach(
          () => 'vc-',
          steps.map((step) => new RegExp(`^PATCH (?!.*${dev.id}).*/${step}`)),
          () => vcm.call('POST', CLUSTERS, { name: 'brief' }),
        );
        const { id, phase } = await vcm.call('GET', `${CLUSTERS}/brief?wait=90`);
        expect(phase).toBe('Running');
        await killAfterEach(
          () => id,
          [/^DELETE .*statefulsets/, /^DELETE .*\/pods$/, /^DELETE \S*namespaces\/[-\w]+$/],
          () => vcm.call('DELETE', `${CLUSTERS}/brief`),
        );
        await eventually(async () => expect((await vcm.request('GET', `${CLUSTERS}/brief`)).status).toBe(404));
      }),
    300_000,
  );

  test('a super API server that is killed and comes back', () =>
    witness.during(async () => {
      const server = processesIn(join(platform.dir, 'super', 'control-plane')).find(
        ({ name }) => name === 'kube-apiserver',
      );
      process.kill(server.pid, 'SIGKILL');
      await dev.apply(pod('unserved', ON_SIMULATED));
      await dev.ready('unserved');
    }));

  test('watches that go silent, a 410 and 429s', () =>
    witness.during(async () => {
      proxy.silenceWatches();
      await dev.start(pod('unheard', ON_SIMULATED));
      proxy.expireWatches();
      await dev.start(pod('expired', ON_SIMULATED));
      const relent = proxy.throttle();
      await dev.start(pod('throttled', ON_SIMULATED)).finally(relent);
    }));

  test("deleting a synced Service, the cluster's own Services and its network isolation in the super cluster", () =>
    witness.during(async () => {
      const system = `-n vc-${dev.id}`;
      const addresses = async () =>
        (await vcm.super.list(`services api dns ${system}`)).map(({ spec }) => spec.clusterIP);
      const before = await addresses();
      await vcm.super.run(`delete --wait=false service bystander -n ${dev.superName()}`);
      await vcm.super.run(`delete --wait=false services,networkpolicies --all ${system}`);
      await eventually(async () => expect(await addresses()).toEqual(before));
      await eventually(() => vcm.super.get(`networkpolicy control-plane ${system}`));
    }));

  test(
    "a neighbour's API server that hangs, and its webhook that never answers",
    () =>
      witness.during(async () => {
        const other = await vcm.createCluster('other', 'dev');
        const hook = {
          name: 'mute.example.com',
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
          timeoutSeconds: 30,
          clientConfig: { service: { namespace: 'default', name: 'mute', port: 80 } },
          rules: [
            { apiGroups: [''], apiVersions: ['v1'], operations: ['*'], resources: ['pods/binding', 'pods/status'] },
          ],
        };
        await other.apply(service('mute'));
        await other.start(
          pod('mute', {
            containers: [
              { ...pod('a').spec.containers[0], command: ['nc', '-ll', '-p', '8080', '-e', 'sleep', '600'] },
            ],
          }),
        );
        await other.apply(object('ValidatingWebhookConfiguration', 'mute', { webhooks: [hook] }));
        const many = (prefix) => Array.from({ length: 40 }, (_, index) => pod(`${prefix}-${index}`, ON_SIMULATED));
        const run = async (prefix) => {
          await dev.apply(many(prefix));
          await dev.run(['wait', '--for=condition=Ready', '--timeout=25s', `pod/${prefix}-39`]);
        };
        await other.apply(many('stuck'));
        await run('beside-hook');
        expect((await other.get('pod stuck-39')).status.phase).toBe('Pending');
        const pid = await platform.pidOf(`vc-${other.id}`, 'control-plane-0', 'kube-apiserver');
        process.kill(pid, 'SIGSTOP');
        await run('beside-hang');
        await eventually(async () =>
          expect((await vcm.call('GET', other.path)).conditions[0].message).toContain('does not answer'),
        );
        await vcm.call('DELETE', `${other.path}?wait=120`);
        expect(witness.failures).toEqual([]);
      }),
    300_000,
  );

  test('a seeded run of creates, edits, deletes and kills', async () => {
    const name = fc.integer({ min: 0, max: 5 }).map((number) => `random-${number}`);
    const number = fc.integer({ min: 1, max: 9 });
    const step = fc.oneof(
      {
        weight: 10,
        arbitrary: fc.tuple(name, number).map(
          ([app, edit]) =>
            () =>
              dev.apply(pod(app, ON_SIMULATED, { labels: { app, edit: `${edit}` } })),
        ),
      },
      {
        weight: 8,
        arbitrary: fc.tuple(name, number).map(
          ([app, port]) =>
            () =>
              dev.apply(service(app, { ports: [{ port: 80, targetPort: port }] })),
        ),
      },
      {
        weight: 8,
        arbitrary: fc.tuple(fc.constantFrom('pod', 'service'), name).map(
          ([kind, app]) =>
            () =>
              dev.run(`delete ${kind} ${app} --wait=false`),
        ),
      },
      { weight: 2, arbitrary: fc.constant(restart) },
    );
    await witness.during(async () => {
      for (const act of await fc.sample(step, { seed: 6, numRuns: 60 }))
        await act().catch((error) => error.message.includes('NotFound') || Promise.reject(error));
    });
  }, 300_000);

  test('a database that comes back empty, and a second installation', () =>
    witness.during(async () => {
      const controlPlane = async () => (await vcm.super.get(`pod control-plane-0 -n vc-${dev.id}`)).metadata;
      const before = await controlPlane();
      await platform.stopPostgres();
      await platform.startPostgres('empty');
      const second = await platform
        .instance({ env: { DATABASE_URL: platform.databaseUrl }, controlPlane: { registry: 'absent.test' } })
        .start();
      await second.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
      await sleep(5000);
      expect((await vcm.request('GET', dev.path)).status).toBe(503);
      await second.stop();
      await platform.stopPostgres();
      await platform.startPostgres();
      expect(await controlPlane()).toEqual(before);
    }));

  test('an old backup, in which the cluster is still one of the pool', async () => {
    const sql = new pg.Client(platform.databaseUrl);
    await sql.connect();
    await vcm.stop();
    await sql
      .query('UPDATE "Cluster" SET "tenantId" = NULL, name = id, "deletedAt" = now() WHERE id = $1', [dev.id])
      .finally(() => sql.end());
    await vcm.start();
    await eventually(async () => expect((await vcm.call('GET', dev.path)).phase).toBe('Running'));
    expect(await (await vcm.kubectlFor(dev.path)).sh('bystander', 'hostname')).toBe('bystander');
    expect(await witness.containerNow()).toEqual(witness.container);
  });
});
