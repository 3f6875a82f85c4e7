import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { CONFIG_MAPS } from '#libs/kube/resources';
import { Kubectl } from '../support/kubectl.ts';
import { measureEvents } from './events.ts';
import { cpuMs, IDLE_MS, median, privateMiB, quantile, repeated, report, timed } from './measure.ts';
import { withRig } from './rig.ts';

const RECORDS = 10_000;
const ONE_OBJECT = '/api/v1/namespaces/default';

async function measureGateway(vcm, cluster) {
  const through = await cluster.client();
  const direct = await new Kubectl(join(vcm.dataDir, 'clusters', cluster.id, 'controllers.kubeconfig')).client();
  const [times, directTimes] = [[], []];
  for (let run = 0; run < 3000; run++) {
    times.push(await timed(() => through.text(ONE_OBJECT)));
    directTimes.push(await timed(() => direct.text(ONE_OBJECT)));
  }
  report('A GET through the gateway, median', median(times), 'ms', ['direct', median(directTimes)]);

  for (let number = 0; number < 100; number++) {
    await direct.create(CONFIG_MAPS, {
      metadata: { name: `c${number}`, namespace: 'default' },
      data: { a: randomBytes(500_000).toString('hex') },
    });
  }
  await sleep(3000);
  const residentMiB = () =>
    Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${vcm.child.pid}/status`, 'utf8'))[1]) / 1024;
  const before = residentMiB();
  const list = await through.open('GET', '/api/v1/configmaps');
  await sleep(3000);
  report('Memory that the gateway takes while a 100 MB list waits unread', Math.max(0, residentMiB() - before), 'MiB');
  await list.dump({ limit: Infinity });
  await Promise.all([through.close(), direct.close()]);
}

/** Copies of a sleeping cluster's record, which nothing wakes. */
async function cloneRecord(databaseUrl, id) {
  const sql = new pg.Client(databaseUrl);
  await sql.connect();
  await sql.query(
    `INSERT INTO "Cluster" SELECT (jsonb_populate_record(c, jsonb_build_object('id', 'c' || n, 'name', 'c' || n))).*
     FROM "Cluster" c, generate_series(1, ${RECORDS}) n WHERE id = $1`,
    [id],
  );
  // Clusters that were made one by one would have had their records long since.
  while ((await sql.query('SELECT FROM "UnrecordedChange" LIMIT 1')).rowCount > 0) await sleep(1000);
  await sql.end();
}

export function requests() {
  return withRig(async ({ vcm, databaseUrl }) => {
    const cluster = await vcm.createCluster('team', 'dev');
    await vcm.poolIsFull();
    await sleep(3000);
    await measureGateway(vcm, cluster);

    await vcm.call('POST', `${cluster.path}/sleep?wait=60`);
    await vcm.stop();
    await vcm.start();
    await sleep(IDLE_MS);
    const memoryBefore = privateMiB(vcm.child.pid);
    await cloneRecord(databaseUrl, cluster.id);
    await sleep(IDLE_MS);
    report(
      'Memory for each of 10,000 records of sleeping clusters',
      ((privateMiB(vcm.child.pid) - memoryBefore) * 1024) / RECORDS,
      'KiB',
    );
    const cpuBefore = cpuMs(vcm.child.pid);
    await sleep(10_000);
    report('CPU of the vcm process while they sleep', (cpuMs(vcm.child.pid) - cpuBefore) / 10, 'millicores');

    const p99 = async (path) => quantile(await repeated(1000, (index) => vcm.call('GET', path(1 + index * 7))), 0.99);
    const baseline = ['/healthz', await p99(() => '/healthz')];
    report(
      'REST read of one of those, p99',
      await p99((number) => `/v1/tenants/team/clusters/c${number}`),
      'ms',
      baseline,
    );
    report(
      'REST read of a page of 100, p99',
      await p99((number) => `/v1/tenants/team/clusters?after=c${number}`),
      'ms',
      baseline,
    );
    const command = async (args) => median(await repeated(10, () => vcm.cli(args)));
    report('vcm get, median', await command(['get', 'team/dev']), 'ms', ['vcm --help', await command(['--help'])]);

    await vcm.createTenant('small');
    const sql = new pg.Client(databaseUrl);
    await sql.connect();
    await sql.query(`UPDATE "Cluster" SET "tenantId" = (SELECT id FROM "Tenant" WHERE name = 'small') WHERE id = 'c1'`);
    await measureEvents(vcm, 'small', '/v1/tenants/small/clusters/c1');

    await sql.query(`INSERT INTO "Operation" (id, "clusterId", kind, state, step, "requestedBy", "startedAt")
      SELECT 'o' || n, 'c' || 1 + n % 500, 'snapshot', 'Succeeded', 'Snapshot', 'vcm', now() FROM generate_series(1, 50000) n`);
    await sql.end();
    const operations = (number) => `/v1/tenants/team/clusters/c${2 + (number % 499)}/operations`;
    report('REST read of 100 operations, p99', await p99(operations), 'ms', baseline);
    const help = ['vcm --help', await command(['--help'])];
    report('vcm get operations, median', await command(['get', 'operations', 'team/c2']), 'ms', help);
  });
}
