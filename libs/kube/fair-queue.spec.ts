import { setImmediate as tick } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { until } from '#libs/runtime/until';
import { FairQueue } from './fair-queue.ts';

const onError = () => undefined;

test('a quiet lane does not wait behind a busy one', async () => {
  const queue = new FairQueue({ concurrency: 4, perLane: 4 });
  const order = [];
  const reconcile = async (key) => {
    order.push(key);
    await tick();
  };
  const [busy, quiet] = [queue.lane({ reconcile, onError }), queue.lane({ reconcile, onError })];
  for (let index = 0; index < 500; index++) busy.add(`busy-${index}`);
  quiet.add('quiet');
  await until('all keys', () => order.length === 501);
  expect(order.indexOf('quiet')).toBeLessThan(4);
});

test('a lane whose work hangs leaves room for the others', async () => {
  const queue = new FairQueue({ concurrency: 2, perLane: 2 });
  const hung = queue.lane({ reconcile: () => new Promise(() => undefined), onError });
  for (const key of ['a', 'b', 'c']) hung.add(key);
  await until('the hung work', () => hung.inProgress === 2);
  const { promise, resolve } = Promise.withResolvers();
  queue.lane({ reconcile: async (key) => resolve(key), onError }).add('served');
  expect(await promise).toBe('served');
});

test('a key that changes while in progress runs once more, never twice at a time', async () => {
  const runs = [];
  const lane = new FairQueue({ concurrency: 4, perLane: 4 }).lane({
    async reconcile(key) {
      runs.push(lane.inProgress);
      if (runs.length === 1) for (let times = 0; times < 3; times++) lane.add(key);
      await tick();
    },
    onError,
  });
  lane.add('key');
  await until('the lane to empty', () => runs.length > 1 && lane.depth + lane.inProgress === 0);
  expect(runs).toEqual([1, 1]);
});

test('a key that fails is tried again', async () => {
  const errors = [];
  let attempts = 0;
  const reconcile = async () => {
    if (++attempts < 3) throw new Error(`attempt ${attempts}`);
  };
  new FairQueue({ concurrency: 1, perLane: 1 })
    .lane({ reconcile, onError: (error) => errors.push(error.message) })
    .add('key');
  await until('the third attempt', () => attempts === 3);
  expect(errors).toEqual(['attempt 1', 'attempt 2']);
});

test('lanes that hang soon leave the others all of their workers', async () => {
  const queue = new FairQueue({ concurrency: 4, perLane: 4 });
  const lanes = [0, 1].map(() => queue.lane({ reconcile: () => new Promise(() => undefined), onError }));
  for (const lane of lanes) {
    for (const key of ['a', 'b', 'c', 'd']) lane.add(key);
    await until('all of its keys to start', () => lane.inProgress === 4, { timeoutMs: 10_000 });
  }
  expect(lanes.map(({ depth }) => depth)).toEqual([0, 0]);
});
