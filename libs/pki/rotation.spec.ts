import { X509Certificate } from 'node:crypto';
import { afterEach, expect, jest, test } from '@jest/globals';
import { expiryOf, issueCertificate } from './certificates.ts';
import { createClusterKeys } from './cluster-keys.ts';
import { maintainKeys } from './rotation.ts';

const YEAR_MS = 365 * 86_400_000;

afterEach(() => void jest.restoreAllMocks());

test.each([7, 12])('after %i years, CAs are renewed for those who know the old ones', async (years) => {
  const keys = await createClusterKeys('old');
  expect(await maintainKeys(keys)).toBeUndefined();
  const then = Date.now() + years * YEAR_MS;
  jest.spyOn(Date, 'now').mockReturnValue(then);
  const { ca } = await maintainKeys(keys);
  expect(expiryOf(ca.cert).getTime()).toBeGreaterThan(then + 9 * YEAR_MS);
  const [issued, old] = [(await issueCertificate(ca, { commonName: 'new' })).cert, keys.ca.cert].map(
    (pem) => new X509Certificate(pem),
  );
  expect([issued.checkIssued(old), issued.verify(old.publicKey)]).toEqual([true, true]);
});
