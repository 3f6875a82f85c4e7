import { describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { tenantMessage } from '#libs/translate/messages';
import { clusterIdIn, copyName, superNamespace, systemNamespace } from './names.ts';

const SEEDED = { seed: 1, numRuns: 2000 };
const LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

// Few letters and shared beginnings, so that names which nearly collide are common.
const id = fc.stringMatching(/^a{9}[ab]$/);
const namespace = fc
  .tuple(fc.nat(60), fc.stringMatching(/^[ab-]{0,4}[ab]$/))
  .map(([length, end]) => `a${'-'.repeat(length)}${end}`)
  .filter((name) => LABEL.test(name));
const name = fc
  .tuple(fc.constantFrom(0, 215, 222, 223, 245, 248), fc.stringMatching(/^[ab.-]{0,4}[ab]$/), fc.nat(30))
  .map(([length, middle, rest]) => `${'a'.repeat(length)}${middle}${'b'.repeat(rest)}`.slice(0, 253))
  .filter((each) => SUBDOMAIN.test(each));

describe('super namespaces', () => {
  test('are valid, name their cluster, and never collide', async () => {
    await fc.assert(
      fc.property(id, namespace, id, namespace, (oneId, one, otherId, other) => {
        const mapped = superNamespace(oneId, one);
        expect(mapped).toMatch(LABEL);
        expect(clusterIdIn(mapped)).toBe(oneId);
        expect(mapped).not.toBe(systemNamespace(otherId));
        expect(mapped === superNamespace(otherId, other)).toBe(oneId === otherId && one === other);
      }),
      SEEDED,
    );
  });

  test('cannot be hit by naming a namespace after the shortened form of another', () => {
    const shortened = superNamespace('aaaaaaaaaa', 'n'.repeat(63));
    expect(shortened.slice('vc-aaaaaaaaaa-'.length)).not.toMatch(LABEL);
  });
});

test('the names of copies are valid and never collide', async () => {
  await fc.assert(
    fc.property(name, name, (one, other) => {
      expect(copyName(one)).toMatch(SUBDOMAIN);
      expect(copyName(one).length).toBeLessThanOrEqual(253);
      expect(copyName(one) === copyName(other)).toBe(one === other);
    }),
    SEEDED,
  );
});

test.each([
  ['Successfully assigned vc-aaaaaaaaaa-shop/web to node1', 'Successfully assigned shop/web to node1'],
  ['configmap "vcm.late" not found', 'configmap "late" not found'],
  ["couldn't find key a in Secret vc-aaaaaaaaaa-shop/vcm.db", "couldn't find key a in Secret shop/db"],
  ['pulling registry.vcm.example/app, label vcm.io/cluster', 'pulling registry.vcm.example/app, label vcm.io/cluster'],
  ['Pulling image "vcm.test/toolbox:1"', 'Pulling image "vcm.test/toolbox:1"'],
])('the message %j has the tenant’s names', (message, expected) => {
  expect(tenantMessage(message, { clusterId: 'aaaaaaaaaa', namespace: 'shop' })).toBe(expected);
});
