import { expect, test } from '@jest/globals';
import { customResource } from '#libs/contract/custom-resources';
import { superNamespace } from '#libs/domain/names';
import { DEFAULT_POLICY } from '#libs/domain/policy';
import { translateCustomObject } from './object.ts';

const scope = { installationId: 'installed', clusterId: 'aaaaaaaaaa', policy: DEFAULT_POLICY };

const copyOf = (spec, rule = {}) =>
  translateCustomObject(
    { metadata: { name: 'one', namespace: 'shop', uid: 'uid-1' }, spec },
    customResource.parse({ name: 'things.example.com', ...rule }),
    scope,
  ).spec;

test("an empty namespace is the object's own, never all of them", () => {
  const own = superNamespace(scope.clusterId, 'shop');
  expect(copyOf({ watchNamespace: '', namespaces: [''] })).toEqual({ watchNamespace: own, namespaces: [own] });
  expect(() => copyOf({ namespacePattern: '' })).toThrow('cannot be mapped');
});

test.each([
  [{ template: { spec: { containers: [{ image: 'app' }] } } }, 'spec.template'],
  [{ nodeName: 'node-1' }, 'spec.nodeName'],
  [{ workers: [{ tolerations: [{ operator: 'Exists' }] }] }, 'spec.workers.tolerations'],
])('%j shapes pods, and goes down only where the rule allows it', (spec, path) => {
  expect(() => copyOf(spec)).toThrow('would shape pods');
  expect(copyOf(spec, { podFields: [path] })).toEqual(spec);
});

test("nested labels and annotations are guarded as the object's own are", () => {
  const secretTemplate = {
    labels: { app: 'shop', 'vcm.io/cluster': 'bbbbbbbbbb' },
    annotations: { 'replicator.example.com/replicate-to': 'kube-system' },
  };
  expect(copyOf({ secretTemplate })).toEqual({ secretTemplate: { labels: { app: 'shop' }, annotations: {} } });
});

test('a route must name a host, in the form in which hosts are compared', () => {
  const rule = { hosts: ['spec.hostnames'] };
  expect(() => copyOf({ hostnames: [] }, rule)).toThrow('Name a host');
  expect(() => copyOf({ hostnames: ['Shop.example.com'] }, rule)).toThrow('lower case');
  expect(copyOf({ hostnames: ['*.example.com'] }, rule)).toEqual({ hostnames: ['*.example.com'] });
});
