import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { Cipher } from './cipher.ts';

const cipher = new Cipher('a master key');

test('an encrypted value decrypts for its owner and key, and for no other', async () => {
  await fc.assert(
    fc.property(fc.string(), fc.string({ unit: 'binary' }), (owner, text) => {
      const encrypted = cipher.encrypt(owner, { text });
      expect(cipher.decrypt(owner, encrypted)).toEqual({ text });
      expect(() => cipher.decrypt(`${owner}x`, encrypted)).toThrow(/authenticate/);
      expect(() => new Cipher('another key').decrypt(owner, encrypted)).toThrow(/authenticate/);
    }),
    { seed: 1 },
  );
});
