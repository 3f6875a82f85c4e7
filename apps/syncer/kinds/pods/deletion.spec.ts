import { expect, test } from '@jest/globals';
import { endPod } from './deletion.ts';

const BEING_DELETED = { deletionTimestamp: '2027-01-01T00:00:00Z', deletionGracePeriodSeconds: 0 };

test.each([
  ['whose delete was cut off is removed', BEING_DELETED, ['web']],
  ['that waits for a finalizer is left to it', { ...BEING_DELETED, finalizers: ['example.com/keep'] }, []],
  ['that nobody has deleted is kept', {}, []],
])('an ended pod %s', async (_what, metadata, expected) => {
  const deleted = [];
  const sync = { session: { tenant: { delete: async (_resource, { name }) => void deleted.push(name) } } };
  await endPod(sync, { metadata: { name: 'web', ...metadata }, spec: {}, status: { phase: 'Failed' } }, undefined);
  expect(deleted).toEqual(expected);
});
