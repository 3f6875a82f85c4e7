import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import * as fc from 'fast-check';
import { ClusterEvents } from '#apps/api/events/cluster-events';
import { retentionTask } from '#apps/manager/retention';
import { MEASURES } from '#libs/contract/metering';
import { Postgres, releaseOf, USER } from './postgres.ts';

const [HOUR, DAY] = [3_600_000, 86_400_000];
const postgres = new Postgres();
beforeAll(() => postgres.start());
afterAll(() => postgres.stop());

const outcomesOf = async (...calls) => (await Promise.allSettled(calls)).map(({ status }) => status === 'fulfilled');

describe('clusters', () => {
  test('of a restore and the deletion of its snapshot, sent together, exactly one is accepted', async () => {
    await using vcm = await postgres.installation();
    const { snapshots, clusterRequests } = vcm.database;
    for (let round = 0; round < 20; round++) {
      const [id, snapshot] = [await vcm.create(`c${round}`), `s${round}`];
      await snapshots.ensure(await vcm.read(id), snapshot, 'manual');
      await snapshots.markReady(snapshot, { checksum: '', bytes: 1, objects: 1 });
      const use =
        round % 2
          ? clusterRequests.requestRestore(id, USER, snapshot, false)
          : vcm.create(`copy${round}`, { fromSnapshot: snapshot });
      const deletion = vcm.sql
        .query(`SELECT pg_sleep(${round / 2000})`)
        .then(() => snapshots.requestDeletion([snapshot]));
      const [[isUsed], held] = await Promise.all([outcomesOf(use), deletion]);
      expect([held, (await snapshots.find(snapshot))?.state]).toEqual(isUsed ? [[snapshot], 'Ready'] : [[], undefined]);
    }
  });

  test('of several operations sent together, one begins', async () => {
    await using vcm = await postgres.installation();
    const [id, requests] = [await vcm.create('dev'), vcm.database.clusterRequests];
    const rotate = () => requests.requestRotation(id, USER, 60);
    const outcomes = await outcomesOf(
      rotate(),
      requests.requestUpdate(id, USER, () => ({}), releaseOf(33)),
      rotate(),
    );
    expect([outcomes.filter(Boolean).length, (await vcm.history(id)).length]).toEqual([1, 1]);
  });

  test('the step of an operation that was cancelled meanwhile changes nothing', async () => {
    await using vcm = await postgres.installation();
    const { operations, clusterRequests } = vcm.database;
    const id = await vcm.create('dev');
    const [sleep] = (await clusterRequests.requestSleep(id, USER, { stopWorkloads: true, force: true })).operations;
    const woken = await clusterRequests.requestWake(id);
    const stopped = { status: false, reason: 'Asleep' };
    expect(await operations.saveProgress(sleep, { state: 'Succeeded' }, { stopped })).toBe(false);
    expect([await vcm.read(id), await vcm.history(id)]).toMatchObject([woken, [{ state: 'Cancelled' }]]);
  });

  test('what was observed of an earlier launch is not recorded', async () => {
    await using vcm = await postgres.installation();
    const { clusterStatus, clusterRequests } = vcm.database;
    const id = await vcm.create('dev');
    const earlier = await clusterRequests.requestSleep(id, USER, { stopWorkloads: true, force: true });
    const woken = await clusterRequests.requestWake(id);
    await clusterStatus.markLaunched(earlier, 'https://old', new Date());
    await clusterStatus.setCondition(earlier, 'SyncerReady', { status: false, reason: 'Stopped' });
    await clusterStatus.saveAddOn(earlier, 'note', { version: '1', objects: [] });
    expect(await vcm.read(id)).toEqual(woken);
  });

  test('the newest 50 operations of each kind are kept, and come in pages', async () => {
    await using vcm = await postgres.installation();
    const { clusterRequests, operations } = vcm.database;
    const id = await vcm.create('dev');
    await operations.saveProgress((await clusterRequests.requestRotation(id, USER, 60)).lastOperation, {
      state: 'Succeeded',
    });
    for (let round = 0; round < 53; round++) {
      await clusterRequests.requestSleep(id, { by: `${round}` }, { stopWorkloads: true, force: true });
      await clusterRequests.requestWake(id);
    }
    const all = await vcm.history(id);
    expect(all.map(({ requestedBy }) => requestedBy)).toEqual([
      ...Array.from({ length: 50 }, (_, age) => `${52 - age}`),
      USER.by,
    ]);
    expect(await operations.page(id, { limit: 1, after: `${all[9].number}` })).toEqual(all.slice(10, 12));
  });

  test('many uses at once wake a cluster by one request', async () => {
    await using vcm = await postgres.installation();
    const { clusterRequests, clusterStatus } = vcm.database;
    const id = await vcm.create('dev');
    await clusterRequests.requestSleep(id, USER, { stopWorkloads: true, force: true });
    await vcm.directory.catchUp();
    const wake = jest.spyOn(clusterRequests, 'requestWake');
    const uses = Promise.all(Array.from({ length: 20 }, () => vcm.directory.wakeForUse(id)));
    const woken = await vcm.directory.waitFor(id, ({ sleep }) => !sleep, 10_000);
    await clusterStatus.markLaunched(woken, 'https://new', new Date());
    await clusterStatus.setCondition(woken, 'ControlPlaneReady', { status: true, reason: 'Ready' });
    await clusterStatus.setCondition(woken, 'SyncerReady', { status: false, reason: 'Waiting' });
    expect((await uses).map(({ endpoint }) => endpoint)).toEqual(Array(20).fill('https://new'));
    expect(wake).toHaveBeenCalledTimes(1);
  });
});

test('with 10,000 clusters and 200 streams, a new stream reads no row, and a change reads one', async () => {
  await using vcm = await postgres.installation();
  const id = await vcm.create('dev');
  await vcm.sql.query(`SET session_replication_role = replica;
    INSERT INTO "Tenant" (id, name) SELECT 't' || n, 't' || n FROM generate_series(0, 99) n;
    INSERT INTO "Cluster" (id, name, "tenantId", "versionName", release, keys)
    SELECT 'c' || n, 'c' || n, 't' || n % 100, '1.34', '1.34.0', '' FROM generate_series(1, 10000) n;
    RESET session_replication_role`);
  await vcm.directory.refresh();
  await vcm.directory.catchUp();
  let shown = 0;
  const settings = {
    get gatewayUrl() {
      shown++;
      return 'https://gateway';
    },
  };
  const events = new ClusterEvents(vcm.directory, settings);
  const load = jest.spyOn(vcm.database.clusters, 'load');
  const heard = [];
  const follow = (tenantIds) =>
    events.follow(tenantIds, (changed, text) => heard.push([tenantIds?.[0], changed, text]));
  const streams = await Promise.all(Array.from({ length: 200 }, (_, n) => follow(n < 2 ? undefined : [`t${n % 100}`])));
  expect([[...streams[0].present].length, [...streams[1].present].length, [...streams[7].present].length]).toEqual([
    10_001, 10_001, 100,
  ]);
  expect([load.mock.calls, shown]).toEqual([[], 10_001]);

  await vcm.sql.query(`UPDATE "Cluster" SET description = 'changed' WHERE id = 'c7'`);
  await vcm.directory.catchUp();
  expect([load.mock.calls, shown]).toEqual([[[['c7']]], 10_002]);
  const change = expect.stringMatching(/^event: cluster\n.*"changed"/);
  expect(heard).toEqual(['t7', 't7', undefined, undefined].map((tenant) => [tenant, 'c7', change]));

  // A stream that opens just after a change has it in its first list.
  await vcm.sql.query(`UPDATE "Cluster" SET description = 'just now' WHERE id = $1`, [id]);
  expect([...(await follow([vcm.tenant.id])).present]).toEqual([expect.stringContaining('just now')]);
});

test('old usage is summed by day, and the totals of whole days stay as they were', async () => {
  await using vcm = await postgres.installation();
  const { usage } = vcm.database;
  const clusterId = await vcm.create('dev');
  const start = vcm.clock.now();
  const period = fc.record({
    from: fc.nat(4 * DAY),
    length: fc.oneof(fc.nat(HOUR), fc.nat(HOUR), fc.nat(2 * DAY)),
    namespace: fc.constantFrom('a', 'b'),
    cpu: fc.nat(8),
  });
  const readings = (await fc.sample(fc.noBias(period), { seed: 3, numRuns: 400 })).map(
    ({ from, length, ...rest }, uid) => {
      const [since, at] = [from, from + length].map((ms) => new Date(start + ms).toISOString());
      return { uid: `${uid}`, clusterId, since, at, hasEnded: true, memory: 2 ** 30, gpus: 1, storage: uid, ...rest };
    },
  );
  await usage.writeReadings(readings);
  const rows = async () => (await vcm.sql.query('SELECT FROM "Usage"')).rowCount;
  async function totals() {
    const days = Array.from({ length: 6 }, (_, day) => ({
      from: new Date(start + day * DAY),
      to: new Date(start + (day + 1) * DAY),
    }));
    const lines = (await Promise.all(days.map((day) => usage.sum(day, { by: 'namespace' })))).flat();
    return lines.flatMap((line) => MEASURES.map((measure) => line[measure]));
  }
  const tidy = async () => {
    while ((await retentionTask(vcm, 90).run()) === 0);
  };
  vcm.clock.advance(90 * DAY);
  const before = await totals();
  await tidy();
  expect(await rows()).toBe(401);

  vcm.clock.advance(7 * DAY);
  await tidy();
  const overMidnight = readings.filter(({ since, at }) => since.slice(0, 10) !== at.slice(0, 10)).length;
  expect(await rows()).toBe(1 + overMidnight + 4 * 2);
  // A syncer that starts reads every pod again, those that ended long ago too. Some do not tell when they did.
  await usage.writeReadings(readings);
  await usage.writeReadings(readings.map((reading) => ({ ...reading, at: new Date(vcm.clock.now()).toISOString() })));
  expect(await rows()).toBe(1 + overMidnight + 4 * 2);
  expect(await totals()).toEqual(before.map((total) => expect.closeTo(total, 6)));
});
