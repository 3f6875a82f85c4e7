import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { mergeApplied } from './merge.ts';

const RULES = { maps: ['labels', 'quota'], limits: { quota: 'quota: {}', protect: 'protect: false' } };
const small = fc.integer({ min: 1, max: 3 });
const settings = fc.record(
  {
    description: fc.constantFrom('a', 'b'),
    protect: fc.constant(true),
    labels: fc.dictionary(fc.constantFrom('x', 'example.com/y'), fc.constantFrom('1', '2'), {
      minKeys: 1,
      noNullPrototype: true,
    }),
    quota: fc.dictionary(fc.constantFrom('cpu', 'pods'), small, { minKeys: 1, noNullPrototype: true }),
  },
  { requiredKeys: [], noNullPrototype: true },
);

test('a file gets what it says, a second apply changes nothing, and no limit is lost by leaving it out', async () => {
  await fc.assert(
    fc.property(settings, settings, settings, (byOthers, first, second) => {
      const one = mergeApplied(byOthers, [], first, RULES);
      const two = mergeApplied(one.settings, one.applied, second, RULES);
      expect(two.settings).toMatchObject(second);
      expect(mergeApplied(two.settings, two.applied, second, RULES).settings).toEqual(two.settings);
      expect(two.settings.protect).toBe(byOthers.protect ?? first.protect ?? second.protect);
      expect(two.settings.quota ?? {}).toEqual({ ...byOthers.quota, ...first.quota, ...second.quota });
      expect(two.settings.description).toBe(
        second.description ?? (first.description ? undefined : byOthers.description),
      );
    }),
    { seed: 13 },
  );
});

test('an amount that leaves its default is said, unless the object is new', () => {
  const said = { protect: false, quota: { cpu: 4 } };
  expect(mergeApplied({}, [], said, RULES).notices).toEqual(['quota.cpu is now 4, and was at its default.']);
  expect(mergeApplied(undefined, [], said, RULES).notices).toEqual([]);
});

test('what happens to a limit is said', () => {
  const [current, before] = [{ protect: true, quota: { memory: 2 ** 30, cpu: 2 } }, ['protect', 'quota.memory']];
  expect(mergeApplied(current, before, { quota: { cpu: 4 } }, RULES).notices).toEqual([
    'protect stays true, though the file no longer has it. To lift it, write protect: false.',
    'quota.memory stays 1Gi, though the file no longer has it. To lift it, write quota: {}.',
    'quota.cpu is now 4, and was 2.',
  ]);
  expect(mergeApplied(current, before, { protect: false, quota: {} }, RULES)).toEqual({
    settings: { protect: false, quota: { cpu: 2 } },
    applied: ['protect'],
    notices: ['quota.memory is back at its default, and was 1Gi.', 'protect is now false, and was true.'],
  });
});
