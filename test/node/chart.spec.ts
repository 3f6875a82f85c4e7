import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { shardOf } from '#libs/leases/table';
import { Chart } from '../support/chart.ts';
import { eventually } from '../support/eventually.ts';
import { deployment, object, pod, service } from '../support/manifests.ts';
import { packagedChart } from '../support/packaged-chart.ts';
import { Platform } from '../support/platform.ts';
import { ON_SIMULATED, SimulatedNodes } from '../support/simulated-nodes.ts';
import { Witness } from '../support/witness.ts';

const platform = new Platform();
const vcm = new Chart(platform);
let dev, witness, nodes;

beforeAll(async () => {
  await platform.start();
  await vcm.install();
  await vcm.poolIsFull();
  dev = await vcm.createCluster('team', 'dev');
  await vcm.call('PATCH', '/v1/versions/1.34', { poolSize: 0 });
  witness = await Witness.open(vcm, dev);
  nodes = new SimulatedNodes(await vcm.super.client());
  await nodes.add('sim-1');
}, 400_000);

afterAll(async () => {
  await Promise.all([witness?.close(), nodes?.close()]);
  await platform.dispose();
});

const holderOf = async (role, key) =>
  (await vcm.workers(role)).find(({ shards }) => shards.includes(shardOf(key)))?.pod;
const syncerOfTeam = async () => holderOf('syncer', (await vcm.call('GET', '/v1/tenants/team')).id);
const signal = async (namespace, name, container, what = 'SIGKILL') =>
  process.kill(await platform.pidOf(namespace, name, container), what);

async function expectShared(role) {
  await eventually(async () => {
    const sizes = (await vcm.workers(role)).map(({ shards }) => shards.length);
    expect([sizes.length, sizes[0] + sizes[1]]).toEqual([2, 256]);
    expect(Math.min(...sizes)).toBeGreaterThan(90);
  });
}

describe('the installation', () => {
  test('shares its work between two managers and two syncers, and its doctor finds nothing wrong', async () => {
    await Promise.all(['manager', 'syncer'].map(expectShared));
    await eventually(async () =>
      expect(await vcm.cli(['doctor'])).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('A syncer is at work (2): yes'),
      }),
    );
  });

  test('may act in no namespace but those of virtual clusters', async () => {
    const as = (role) => ['--as', `system:serviceaccount:vcm:vcm-${role}`];
    const [{ pod: manager }] = await vcm.workers('manager');
    for (const call of [
      'create configmap a -n default',
      'delete namespace kube-node-lease',
      'create namespace vc-a',
      `exec -n vcm ${manager} -- id`,
      `label namespace ${dev.superName()} pod-security.kubernetes.io/enforce-`,
    ]) {
      expect(await vcm.super.refusal([...as('syncer'), ...call.split(' ')])).toContain(
        'only in the namespaces of virtual clusters',
      );
    }
    expect(await vcm.super.refusal([...as('manager'), 'get', 'secrets', '-A'])).toContain('forbidden');
    expect(await vcm.super.refusal([...as('syncer'), 'get', '--raw', '/api/v1/nodes/vcm-node/proxy/pods'])).toContain(
      'forbidden',
    );
  });

  test('runs control planes that meet the restricted level, and that tenants reach only at their API and DNS', async () => {
    const system = `vc-${dev.id}`;
    const labelled = await vcm.super.attempt(
      `label --dry-run=server --overwrite namespace ${system} pod-security.kubernetes.io/enforce=restricted`,
    );
    expect(labelled).toMatchObject({ code: 0, stderr: '' });
    const { podIP } = (await vcm.super.get(`pod control-plane-0 -n ${system}`)).status;
    const syncer = (await vcm.super.get(`pod ${await syncerOfTeam()} -n vcm`)).status.podIP;
    const targets = [`${podIP} 6443`, `${podIP} 2379`, `${podIP} 2381`, `${syncer} 9090`];
    const script = targets
      .map((target) => `nc -w 1 ${target} </dev/null >/dev/null && echo open || echo closed`)
      .join(';');
    expect(await dev.sh('bystander', script)).toBe('open\nclosed\nclosed\nclosed');
  });

  test('gives logs by REST, and metrics for each cluster', async () => {
    expect((await vcm.cli(['logs', 'team/dev', 'coredns'])).stdout).toContain('CoreDNS-');
    expect((await vcm.call('GET', `${dev.path}/logs?lines=3`)).trim().split('\n')).toHaveLength(3);
    expect((await vcm.request('GET', `${dev.path}/logs?replica=1`)).status).toBe(404);
    await eventually(async () => {
      const lines = ((await vcm.metricsOf('manager')) + (await vcm.metricsOf('syncer'))).split('\n');
      const count = (name) => lines.filter((line) => line.startsWith(`vcm_${name}{cluster="${dev.id}"`)).length;
      const names = [
        'cluster_phase',
        'cluster_certificate_expiry_seconds',
        'cluster_etcd_fullness_ratio',
        'sync_queue_depth',
        'sync_queue_wait_seconds_count',
      ];
      expect(names.map(count)).toEqual([1, 1, 1, 1, 1]);
    });
  });

  test("takes kubectl top from the super cluster's metrics API", async () => {
    const [group, version] = ['metrics.k8s.io', 'v1beta1'];
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await vcm.super.apply(
      object('CustomResourceDefinition', `pods.${group}`, {
        metadata: { annotations: { 'api-approved.kubernetes.io': 'unapproved, stands in for metrics-server' } },
        spec: {
          group,
          scope: 'Namespaced',
          names: { plural: 'pods', kind: 'PodMetrics' },
          versions: [{ name: version, served: true, storage: true, schema }],
        },
      }),
    );
    const containers = [{ name: 'main', usage: { cpu: '7m', memory: '9Mi' } }];
    await eventually(() =>
      vcm.super.apply(
        object('PodMetrics', `${dev.superName()}/bystander`, { apiVersion: `${group}/${version}`, containers }),
      ),
    );
    await eventually(async () => expect(await dev.run('top pod bystander')).toMatch(/7m +9Mi/));
  });

  test('follows a VirtualCluster with its own rights, and installs a chart from its own image', async () => {
    const archive = await packagedChart(vcm.dir);
    await vcm.call('PUT', '/v1/add-ons/greeting/1', { chart: { archive: readFileSync(archive, 'base64') } });
    await vcm.call('PUT', '/v1/templates/greeted', {
      addOns: [{ name: 'greeting', version: '1', values: { word: 'hello' } }],
    });
    await vcm.call('PUT', '/v1/tenants/declared', { template: 'greeted', namespaces: ['default'] });
    await vcm.super.apply(object('VirtualCluster', 'default/dev'));
    await eventually(
      async () =>
        expect((await vcm.super.get('virtualcluster dev')).status).toMatchObject({
          secretName: 'dev-kubeconfig',
          addOns: [{ state: 'Installed' }],
        }),
      150,
    );
    await vcm.super.run('delete virtualcluster dev');
  });

  test('rolls its gateways without failing a request', async () => {
    await witness.during(async () => {
      await vcm.super.run('rollout restart -n vcm deployment/vcm-gateway');
      await vcm.super.run('rollout status -n vcm deployment/vcm-gateway');
      await eventually(async () => expect(await vcm.super.names('pods -n vcm')).toHaveLength(6));
    });
    expect(witness.failures).toEqual([]);
  });
});

describe('no harm is done by', () => {
  const burst = (name) => dev.apply(deployment(name, 60, ON_SIMULATED));
  const burstIsDone = (name) => dev.run(`rollout status deployment/${name} --timeout=90s`);

  test('kill -9 of a syncer in a burst', () =>
    witness.during(async () => {
      const holder = await syncerOfTeam();
      const pid = await platform.pidOf('vcm', holder, 'syncer');
      await burst('first');
      process.kill(pid, 'SIGKILL');
      await vcm.super.run(`delete pod ${holder} -n vcm --wait=false`);
      await burstIsDone('first');
      // Its container may be started again, and do the work, before its pod is deleted.
      await eventually(async () => expect(await syncerOfTeam()).not.toBe(holder));
      await expectShared('syncer');
    }));

  test('a syncer that freezes, loses its lease and comes back', () =>
    witness.during(async () => {
      const holder = await syncerOfTeam();
      const pid = await platform.pidOf('vcm', holder, 'syncer');
      await dev.run('scale deployment first --replicas=90');
      process.kill(pid, 'SIGSTOP');
      try {
        await burstIsDone('first');
        await dev.run('delete deployment first');
      } finally {
        process.kill(pid, 'SIGCONT');
      }
      await expectShared('syncer');
    }));

  test.each(['etcd', 'kube-apiserver'])("kill -9 of the cluster's %s", (program) =>
    witness.during(async () => {
      await signal(`vc-${dev.id}`, 'control-plane-0', program);
      await sleep(1000);
    }),
  );

  test('a minute without Postgres', () =>
    witness.during(async () => {
      await platform.stopPostgres();
      const minute = sleep(60_000);
      try {
        expect((await vcm.request('GET', dev.path)).status).toBe(503);
        await sleep(15_000);
        await dev.apply(service('meanwhile'));
        await dev.start(pod('meanwhile'));
        await eventually(
          async () => expect(await dev.sh('bystander', 'curl -sm 3 http://meanwhile')).toBe('meanwhile'),
          30,
        );
        await minute;
        expect(witness.failures).toEqual([]);
      } finally {
        await platform.startPostgres();
      }
    }));

  test('kill -9 of the manager that is creating a highly available cluster, and then of its members; nor a rotation or a restore', async () => {
    const { id } = await eventually(() =>
      vcm.call('POST', '/v1/tenants/team/clusters', { name: 'sturdy', highAvailability: true }),
    );
    const [system, path] = [`vc-${id}`, '/v1/tenants/team/clusters/sturdy'];
    await signal('vcm', await holderOf('manager', id), 'manager');
    // Seven servers start at once, on the share of the processors that other test files leave to this node.
    const seconds = 240;
    await eventually(
      async () =>
        expect(
          (await vcm.call('GET', path)).conditions.filter(({ reason }) => !/^(Ready|Syncing)$/.test(reason)),
        ).toEqual([]),
      seconds,
    );
    expect(await vcm.super.names(`pods -n ${system}`)).toEqual(['api-0', 'api-1', 'etcd-0', 'etcd-1', 'etcd-2']);
    const sturdy = await Witness.open(
      vcm,
      Object.assign(await vcm.kubectlFor(path), { id, path, superName: () => `${system}-default` }),
    );
    await sturdy.during(async () => {
      // So that the members stay away until that has been seen.
      await vcm.super.run('cordon vcm-node');
      await signal(system, 'etcd-0', 'etcd');
      await signal(system, 'api-0', 'kube-apiserver');
      await vcm.super.run(`delete pod etcd-0 api-0 -n ${system} --wait=false`);
      await eventually(async () =>
        expect(await vcm.call('GET', path)).toMatchObject({
          phase: 'Running',
          conditions: [{ reason: 'Degraded' }, {}],
        }),
      );
      await vcm.super.run('uncordon vcm-node');
      await eventually(async () => expect((await vcm.call('GET', path)).conditions[0].reason).toBe('Ready'), seconds);
    });
    await sturdy.during(async () => {
      await vcm.operate('POST', `${path}/rotate`);
    });
    const snapshot = await vcm.snapshot({ path });
    await sturdy.cluster.run('create configmap later');
    await vcm.operate('POST', `${path}/restore`, { snapshot });
    expect(await sturdy.cluster.names('configmaps')).not.toContain('later');
    await sturdy.expectUnharmed();
    await sturdy.close();
  }, 900_000);
});
