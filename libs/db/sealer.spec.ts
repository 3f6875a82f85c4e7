import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { Sealer } from './sealer.ts';

const sealer = new Sealer('a master key');

test('a sealed value opens for its owner and key, and for no other', async () => {
  await fc.assert(
    fc.property(fc.string(), fc.string({ unit: 'binary' }), (owner, text) => {
      const sealed = sealer.seal(owner, { text });
      expect(sealer.open(owner, sealed)).toEqual({ text });
      expect(() => sealer.open(`${owner}x`, sealed)).toThrow(/authenticate/);
      expect(() => new Sealer('another key').open(owner, sealed)).toThrow(/authenticate/);
    }),
    { seed: 1 },
  );
});
