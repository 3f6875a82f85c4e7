import { expect, jest, test } from '@jest/globals';
import * as fc from 'fast-check';
import { allowanceOf } from './disk-space.ts';
import { unusedPulledImages } from './make-room.ts';
import { Trimmer } from './trimmer.ts';

test('owners that each take all that they may leave room, and the first gets half', async () => {
  await fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 6 }), (diskCounts) => {
      let spare = 2 ** 30;
      for (const count of diskCounts) {
        const before = spare;
        const uses = Array.from({ length: count }, () => ({ used: 0, allocated: 0 }));
        for (let round = 0; round < 5; round++) {
          const more = allowanceOf(uses, 0.5, spare);
          for (const use of uses) [use.used, spare] = [use.used + more, spare - more];
        }
        expect(spare).toBeCloseTo(before / 2);
      }
    }),
    { seed: 11 },
  );
});

test('a disk is trimmed when it has kept freed blocks for a while, and not again for what trimming does not free', async () => {
  const MIB = 2 ** 20;
  let [now, trims, use] = [0, 0, { used: 100 * MIB, allocated: 900 * MIB }];
  using _ = jest.spyOn(Date, 'now').mockImplementation(() => now);
  const trimmer = new Trimmer({
    measure: async () => use,
    trim: async () => void ([trims, use] = [trims + 1, { ...use, allocated: use.used + 64 * MIB }]),
  });
  const pass = async (seconds) => {
    for (const end = now + seconds * 1000; now < end; now += 1000) await trimmer.trimIfDue(use);
    return trims;
  };
  expect([await pass(9), await pass(2), await pass(60), await pass(600)]).toEqual([0, 1, 2, 2]);
  use = { ...use, used: 10 * MIB };
  await pass(11);
  expect(use.allocated).toBe(74 * MIB);
});

test('only an image that can be pulled again, and that no pod names, is removed', () => {
  const table = `REF TYPE DIGEST SIZE
    a.test/loaded:1 manifest sha256:1 1MiB
    sha256:a manifest sha256:1 1MiB
    a.test/used:1 manifest sha256:2 1MiB
    a.test/used@sha256:2 manifest sha256:2 1MiB
    a.test/old:1 manifest sha256:3 1MiB
    a.test/old@sha256:3 manifest sha256:3 1MiB`.replaceAll('    ', '');
  expect(unusedPulledImages(table, new Set(['a.test/used']))).toEqual(['a.test/old:1', 'a.test/old@sha256:3']);
});
