import { expect, test } from '@jest/globals';
import { allocationOf, completeUpdate } from './service-allocation.ts';

const service = (spec) => ({ metadata: { name: 'web' }, spec: { ports: [{ name: 'http', port: 80 }], ...spec } });
const exposed = service({
  type: 'NodePort',
  clusterIP: '10.96.0.9',
  externalTrafficPolicy: 'Cluster',
  ports: [{ name: 'http', port: 80, nodePort: 30_001 }],
});

test('a replace that leaves out the address and ports needs no new ones', () => {
  expect(allocationOf(completeUpdate(service({ type: 'NodePort' }), exposed))).toBe(allocationOf(exposed));
});

test('a change to ClusterIP gives up the node ports and keeps the address', () => {
  const { spec } = completeUpdate({ ...exposed, spec: { ...exposed.spec, type: 'ClusterIP' } }, exposed);
  expect(spec).toEqual({ type: 'ClusterIP', clusterIP: '10.96.0.9', ports: [{ name: 'http', port: 80 }] });
});

test.each([
  ['a further port', { ports: [...exposed.spec.ports, { name: 'more', port: 81 }] }],
  ['a health check', { type: 'LoadBalancer', externalTrafficPolicy: 'Local' }],
])('%s needs the super cluster', (_what, change) => {
  expect(allocationOf(completeUpdate(service({ ...exposed.spec, ...change }), exposed))).not.toBe(
    allocationOf(exposed),
  );
});
