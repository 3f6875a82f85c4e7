import { expect, test } from '@jest/globals';
import { podReading } from './metering.ts';

const ended = (finishedAt) => ({ state: { terminated: { finishedAt } } });
const failed = (container) => ({
  metadata: { name: 'a', annotations: { 'vcm.io/name': 'a', 'vcm.io/namespace': 'default' } },
  spec: { containers: [] },
  status: {
    phase: 'Failed',
    startTime: '2020-01-01T00:00:00Z',
    initContainerStatuses: [ended('2020-01-01T00:00:01Z')],
    containerStatuses: [container],
  },
});

test('a pod counts until its last container ended, or until now if that is not known', () => {
  expect(podReading(failed(ended('2020-01-02T00:00:00Z'))).at).toBe('2020-01-02T00:00:00Z');
  expect(podReading(failed({ state: { waiting: {} } })).at).toBe('2020-01-01T00:00:01Z');
  for (const lost of [ended(null), { state: { running: {} } }])
    expect(podReading(failed(lost)).at).not.toMatch(/^2020/);
});
