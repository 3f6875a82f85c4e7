import { afterAll, beforeAll, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { runStep } from '#apps/manager/operations/runner';
import { poolTask } from '#apps/manager/pool';
import { LIFECYCLE, stateOf } from '#libs/domain/lifecycle';
import { Model } from './lifecycle-model.ts';
import { Postgres, releaseOf, USER } from './postgres.ts';
import { SimulatedManager, SNAPSHOT_SLOTS } from './simulated-manager.ts';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const FORCED = { stopWorkloads: true, force: true };
const postgres = new Postgres();
beforeAll(() => postgres.start());
afterAll(() => postgres.stop());

/** An installation with a manager, and the cluster `id`, which runs and holds "first". */
async function running(fields) {
  const vcm = await postgres.installation();
  const manager = new SimulatedManager(vcm);
  const requests = vcm.database.clusterRequests;
  const id = await vcm.create('dev', fields);
  manager.machine.data.set(id, 'first');
  await manager.settle(0);
  const snapshot = async () => {
    const taken = await requests.requestSnapshot(id, USER, 'manual');
    await manager.settle(1);
    return taken;
  };
  const stateNow = async (of = id) => stateOf(await vcm.read(of));
  return Object.assign(vcm, { manager, machine: manager.machine, requests, id, snapshot, stateNow });
}

test('under random requests, kills and faults, a cluster settles as it was asked to, by the table', async () => {
  await using vcm = await postgres.installation();
  const WEIGHTS = { update: 2, snapshot: 4, sleep: 4, wake: 3, rotate: 1, upgrade: 3, restore: 7, write: 5, delete: 1 };
  const MISHAPS = { deleteSnapshot: 2, damageSnapshot: 2, fail: 7, kill: 4, killAll: 2 };
  const action = fc.oneof(
    ...Object.entries({ ...WEIGHTS, ...MISHAPS }).map(([name, weight]) => ({ arbitrary: fc.constant(name), weight })),
  );
  const event = fc.noBias(fc.record({ action, n: fc.nat(99), effects: fc.nat(14) }));
  const visited = new Set();
  const property = fc.asyncProperty(fc.array(event, { maxLength: 20, size: 'max' }), async (events) => {
    await vcm.sql.query('DELETE FROM "Cluster"; DELETE FROM "Snapshot"');
    const model = new Model(vcm, await vcm.create('dev'));
    const opening = ['write', 'snapshot', 'write'].map((name) => ({ action: name, effects: 40 }));
    for (const each of [...opening, ...events]) await model.play(each);
    await model.expectSettled();
    for (const state of model.visited) visited.add(state);
  });
  // Chance seldom damages the very snapshot that is then restored with no safety snapshot.
  const examples = [
    [['damageSnapshot', 'restore', 'wake', 'kill'].map((name) => ({ action: name, n: 0, effects: 40 }))],
  ];
  const [seed, numRuns] = [Number(process.env.SEED ?? 14), Number(process.env.RUNS ?? 25)];
  await fc.assert(property, { seed, numRuns, examples, endOnFailure: true });
  expect(visited).toEqual(new Set(Object.keys(LIFECYCLE)));
}, 3_600_000);

test('a copy whose snapshot has lost its file fails for good, frees the snapshot, and can be tried again', async () => {
  await using vcm = await running();
  const snapshot = await vcm.snapshot();
  const copy = await vcm.create('copy', { fromSnapshot: snapshot });
  vcm.machine.files.delete(snapshot);
  await vcm.manager.settle();
  const message = `The snapshot ${snapshot} is damaged or missing: It has been cut short.`;
  expect(await vcm.history(copy)).toMatchObject([{ kind: 'copy', state: 'Failed', step: 'Load', message }]);
  expect((await vcm.read(copy)).conditions.ControlPlaneReady).toMatchObject({ reason: 'NoData', message });
  expect(vcm.machine.running.has(copy)).toBe(false);
  expect((await vcm.sql.query('SELECT FROM "Usage" WHERE uid = $1 AND "to" IS NULL', [copy])).rowCount).toBe(0);
  await expect(vcm.requests.requestWake(copy)).rejects.toThrow(/has no data.*damaged or missing/);

  vcm.machine.files.set(snapshot, 'found again');
  await vcm.requests.requestRestore(copy, USER, snapshot, false);
  await vcm.manager.settle();
  expect([await vcm.stateNow(copy), vcm.machine.data.get(copy)]).toEqual(['Running', 'found again']);
});

test('a restore of a damaged snapshot is undone', async () => {
  await using vcm = await running();
  const snapshot = await vcm.snapshot();
  vcm.machine.data.set(vcm.id, 'second');
  vcm.machine.files.delete(snapshot);
  await vcm.requests.requestRestore(vcm.id, USER, snapshot, false);
  await vcm.manager.settle();
  expect([await vcm.stateNow(), vcm.machine.data.get(vcm.id)]).toEqual(['Running', 'second']);
  expect((await vcm.history(vcm.id))[0]).toMatchObject({
    state: 'Failed',
    message: expect.stringContaining('is undone'),
  });
});

test('an upgrade to a release that keeps ending is rolled back', async () => {
  await using vcm = await running();
  vcm.machine.broken.add('1.33.0');
  vcm.manager.around = async () => vcm.clock.advance(1000);
  await vcm.requests.requestUpdate(vcm.id, USER, () => ({}), releaseOf(33));
  await vcm.manager.settle();
  expect([await vcm.stateNow(), vcm.machine.running.get(vcm.id)]).toEqual(['Running', '1.32.0']);
  expect(await vcm.history(vcm.id)).toMatchObject([{ state: 'Failed', step: 'RollBack' }]);
});

test('pruning passes over the snapshot that is being restored', async () => {
  await using vcm = await running();
  const first = await vcm.snapshot();
  const restore = async (snapshot) => {
    await vcm.requests.requestRestore(vcm.id, USER, snapshot, false);
    await vcm.manager.settle();
    return (await vcm.history(vcm.id))[0];
  };
  vcm.machine.data.set(vcm.id, 'second');
  const [oldest] = [await restore(first), await restore(first), await restore(first)];
  vcm.manager.around = async (effect) => effect === 'loadSnapshot' && vcm.manager.sweep();
  expect(await restore(oldest.safetySnapshotId)).toMatchObject({ state: 'Succeeded' });
  expect(vcm.machine.data.get(vcm.id)).toBe('second');
  await restore(first);
  expect(await vcm.database.snapshots.count({ reason: 'restore' })).toBe(3);
});

test('a manager that has lost its share cannot move an operation backwards', async () => {
  await using vcm = await running();
  const record = await vcm.requests.requestRotation(vcm.id, USER, 3600);
  const step = (of) => runStep(vcm.manager.context, of, of.lastOperation);
  await step(record);
  await step(await vcm.read(vcm.id));
  const ahead = await vcm.read(vcm.id);
  expect(ahead.lastOperation.step).toBe('ReissueTokens');
  await step(record);
  expect(await vcm.read(vcm.id)).toEqual(ahead);
});

test('a step that fails is shown, and retried later each time', async () => {
  await using vcm = await running();
  const times = [];
  vcm.manager.around = async (effect) => {
    if (effect === 'stop') throw new Error(`Attempt ${times.push(vcm.clock.now())} failed`);
  };
  await vcm.requests.requestSleep(vcm.id, USER, FORCED);
  await vcm.manager.settle(20_000);
  const pauses = times.slice(1).map((time, index) => time - times[index]);
  expect(pauses.slice(0, 6)).toEqual(pauses.slice(0, 6).toSorted((one, other) => one - other));
  expect([pauses[0] <= 50, pauses.at(-1) >= 1499, pauses.at(-1) <= 2000]).toEqual([true, true, true]);
  const { length: attempts } = times;
  expect(await vcm.history(vcm.id)).toMatchObject([
    { state: 'Running', attempts, message: `Attempt ${attempts} failed` },
  ]);
  vcm.manager.around = async () => {};
  await vcm.manager.settle();
  expect(await vcm.history(vcm.id)).toMatchObject([{ state: 'Succeeded', message: null }]);
});

test('a forced sleep takes the place of one that waits for a cluster which does not come up', async () => {
  await using vcm = await running();
  vcm.machine.broken.add('1.32.0');
  await vcm.requests.requestSleep(vcm.id, USER, { ...FORCED, force: false });
  await vcm.manager.settle(500);
  expect(await vcm.stateNow()).toBe('FallingAsleep');
  await vcm.requests.requestSleep(vcm.id, USER, FORCED);
  await vcm.manager.settle();
  expect(await vcm.stateNow()).toBe('Asleep');
});

test('a schedule over many sleeping clusters starts few etcds at a time, and one that waits can be woken', async () => {
  await using vcm = await postgres.installation();
  const manager = new SimulatedManager(vcm);
  const snapshotPolicy = { schedule: '0 3 * * *', timeZone: 'UTC', keep: 7 };
  const ids = [];
  for (let index = 0; index < 12; index++) ids.push(await vcm.create(`c${index}`, { snapshotPolicy }));
  for (const id of ids) await vcm.database.clusterRequests.requestSleep(id, USER, FORCED);
  await manager.settle(HOUR);

  const [begun, stores] = [[], Promise.withResolvers()];
  const etcds = () => [...manager.machine.running.values()].filter((what) => what === 'etcd').length;
  let most = 0;
  manager.around = async (effect, record) => {
    most = Math.max(most, etcds());
    if (effect === 'writeSnapshot' && stateOf(record) === 'Asleep') begun.push(record.id);
    if (effect === 'after' && begun.includes(record?.id) && manager.machine.running.has(record.id))
      await stores.promise;
  };
  const night = manager.settle(3 * HOUR);
  while (etcds() < SNAPSHOT_SLOTS) await vcm.read(ids[0]);
  const waiting = ids.find((id) => !begun.includes(id));
  await runStep(
    manager.context,
    ...[await vcm.database.clusterRequests.requestWake(waiting)].flatMap((record) => [record, record.operations[0]]),
  );
  expect((await vcm.history(waiting))[0]).toMatchObject({ kind: 'snapshot', state: 'Succeeded', requestedBy: 'vcm' });
  stores.resolve();
  await night;
  expect([most, etcds(), await vcm.database.snapshots.count({ state: 'Ready' })]).toEqual([SNAPSHOT_SLOTS, 0, 12]);
  // Only the one that has been awake can have changed.
  await manager.settle(DAY);
  expect(await vcm.database.snapshots.count({ state: 'Ready' })).toBe(13);
});

test('a cluster follows its schedule, falls asleep when idle, and expires, each on time', async () => {
  const sleepPolicy = { afterIdle: 4 * 3600, schedule: { sleep: '0 2 * * *', wake: '0 6 * * *', timeZone: 'UTC' } };
  await using vcm = await running({ sleepPolicy, expiresAt: new Date('2030-01-07T20:00:00Z') });
  const stateAt = async (time) => {
    await vcm.manager.settle(Date.parse(`2030-01-07T${time}Z`) - vcm.clock.now());
    const record = await vcm.read(vcm.id);
    return record ? stateOf(record) : 'gone';
  };
  expect([await stateAt('01:59'), await stateAt('02:01'), await stateAt('06:01')]).toEqual([
    'Running',
    'Asleep',
    'Running',
  ]);
  await stateAt('08:00');
  await vcm.database.clusterUse.markActive([vcm.id]);
  expect([await stateAt('11:59'), await stateAt('12:01')]).toEqual(['Running', 'Asleep']);
  expect([await stateAt('19:59'), await stateAt('20:01')]).toEqual(['Asleep', 'gone']);
  expect(vcm.manager.audited).toMatchObject([{ source: 'expiry', action: 'DELETE', cluster: 'dev' }]);
});

test('the snapshots of a deleted cluster last for 30 days', async () => {
  await using vcm = await running();
  const snapshot = await vcm.snapshot();
  await vcm.requests.requestDeletion(vcm.id, {});
  await vcm.manager.settle(30 * DAY - MINUTE);
  expect(vcm.machine.files.has(snapshot)).toBe(true);
  await vcm.manager.settle(2 * MINUTE);
  expect([vcm.machine.files.size, await vcm.database.snapshots.beingDeleted()]).toEqual([0, []]);
});

test('the pool does not wait for a copy, and waits for a start only so long', async () => {
  await using vcm = await running();
  const { run } = poolTask(vcm.manager.context);
  const size = () => vcm.directory.recordsOf(null).length;
  await vcm.create('copy', { fromSnapshot: await vcm.snapshot() });
  await vcm.database.versions.setPoolSize('1.34', 2);
  await run();
  // The first member is now starting, and nobody gives it a turn.
  expect([size(), await run(), size()]).toEqual([1, 15_000, 1]);
  vcm.clock.advance(15_000);
  await run();
  expect(size()).toBe(2);
});
