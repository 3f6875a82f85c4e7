import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { claimShare, SHARD_COUNT, shareOf } from './table.ts';

const NAMES = ['a', 'b', 'c', 'd'];
const step = fc.record({ name: fc.constantFrom(...NAMES), does: fc.constantFrom('renew', 'finish', 'leave', 'die') });

function renew(table, name, busy, leaving = false) {
  const entry = claimShare(table, name, { beat: 0, leaving }, busy.get(name) ?? new Set());
  table[name] = entry;
  const working = shareOf(table, name).intersection(new Set(entry.shards));
  busy.set(name, working.union(busy.get(name) ?? new Set()));
}

const finish = (table, name, busy) => busy.set(name, shareOf(table, name).intersection(busy.get(name) ?? new Set()));

test('no two workers are ever busy with one shard, and in the end every shard has one', async () => {
  const property = fc.property(fc.array(step, { maxLength: 25 }), (steps) => {
    const [table, busy] = [{}, new Map()];
    for (const { name, does } of steps) {
      if (does === 'die') {
        delete table[name];
        busy.delete(name);
      } else if (does === 'finish') finish(table, name, busy);
      else renew(table, name, busy, does === 'leave');
      const all = [...busy.values()].flatMap((shards) => [...shards]);
      expect(new Set(all).size).toBe(all.length);
    }
    for (const name of [...NAMES, ...NAMES, ...NAMES]) {
      finish(table, name, busy);
      renew(table, name, busy);
    }
    const sizes = NAMES.map((name) => table[name].shards.length);
    expect(sizes.reduce((sum, size) => sum + size)).toBe(SHARD_COUNT);
    expect(Math.min(...sizes)).toBeGreaterThan(SHARD_COUNT / 8);
  });
  await fc.assert(property, { seed: 6, numRuns: 40 });
});

test('a worker that joins takes from the others, and nothing moves between those', () => {
  const tableOf = (names) => Object.fromEntries(names.map((name) => [name, { beat: 0, shards: [] }]));
  expect(shareOf(tableOf(['a', 'b', 'c']), 'a').isSubsetOf(shareOf(tableOf(['a', 'b']), 'a'))).toBe(true);
});
