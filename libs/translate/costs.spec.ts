import { expect, test } from '@jest/globals';
import { parseQuantity } from '#libs/contract/kube-quantity';
import { DEFAULT_POLICY } from '#libs/domain/policy';
import { podCost } from './costs.ts';
import { withDefaultRequests } from './pod/requests.ts';

const asking = (requests, fields = {}) => ({ resources: { requests }, ...fields });

test.each([
  ['500m', 0.5],
  ['1.5Gi', 1.5 * 2 ** 30],
  ['2k', 2000],
  ['1e3', 1000],
  ['1E', 1e18],
  ['much', Number.NaN],
])('the quantity %s is %d', (text, value) => expect(parseQuantity(text)).toBe(value));

test('a pod costs the most that it needs at one time, and its overhead', () => {
  const spec = {
    initContainers: [asking({ cpu: '1' }, { restartPolicy: 'Always' }), asking({ cpu: '3' })],
    containers: [asking({ cpu: '500m', memory: '1Gi', 'amd.com/gpu': '2' }), asking({ 'hugepages-2Mi': '1Gi' })],
    overhead: { cpu: '250m' },
  };
  expect(podCost({ spec })).toEqual({ cpu: 4.25, memory: 2 ** 31, gpus: 2, pods: 1, objects: 1 });
  expect(podCost({ spec, status: { phase: 'Succeeded' } })).toEqual({ objects: 1 });
});

test('asking for nothing, or for zero, gives the default', () => {
  const copy = { spec: { containers: [{}, asking({ cpu: '0', memory: '1Gi' })] } };
  withDefaultRequests(copy, copy, { policy: DEFAULT_POLICY });
  expect(copy.spec.containers).toEqual([asking({ cpu: '10m', memory: '32Mi' }), asking({ cpu: '10m', memory: '1Gi' })]);
});

test('asking for zero beside a limit gives the default, or the limit if that is less', () => {
  const resources = { requests: { cpu: '0', memory: '0' }, limits: { cpu: '5m', memory: '8Gi' } };
  const copy = { spec: { resources: { requests: { cpu: '0' } }, containers: [{ resources }] } };
  withDefaultRequests(copy, copy, { policy: DEFAULT_POLICY });
  expect(podCost(copy)).toMatchObject({ cpu: 0.005, memory: 32 * 2 ** 20 });
});
