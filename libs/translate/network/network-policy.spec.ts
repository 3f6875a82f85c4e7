import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { inAnyBlock, INTERNET, intersectBlocks } from '#libs/domain/addresses';
import { DEFAULT_POLICY } from '#libs/domain/policy';
import { rangesOf } from '#libs/embedded/node/firewall/ranges';
import { SYSTEM_PORTS } from '../service.ts';
import { translateNetworkPolicy } from './network-policy.ts';

const SEEDED = { seed: 1, numRuns: 2000 };

// Few values, so that ranges often meet.
const address = fc
  .tuple(fc.constantFrom(9, 10, 11, 169), fc.constantFrom(0, 128, 254), fc.constantFrom(0, 1), fc.nat(3))
  .map((bytes) => bytes.join('.'));
const cidr = fc.tuple(address, fc.constantFrom(0, 4, 7, 8, 9, 16, 24, 31, 32)).map((parts) => parts.join('/'));
const block = fc.record({ cidr, except: fc.array(cidr, { maxLength: 3 }) });

const isolation = {
  installationId: 'installed',
  clusterId: 'aaaaaaaaaa',
  policy: DEFAULT_POLICY,
  outside: INTERNET,
  api: {
    serviceIp: '10.96.5.1',
    ports: SYSTEM_PORTS.api,
    backend: { peer: { ipBlock: { cidr: '10.0.0.1/32' } }, port: 1 },
  },
  dns: {
    serviceIp: '10.96.5.2',
    ports: SYSTEM_PORTS.dns,
    backend: { peer: { ipBlock: { cidr: '10.0.0.1/32' } }, port: 2 },
  },
};

// Without the rules for where the cluster's own Services lead.
const egressOf = (rule) =>
  translateNetworkPolicy(
    { metadata: { name: 'p', namespace: 'n' }, spec: { egress: [rule] } },
    isolation,
  ).spec.egress.filter(({ ports }) => !(ports?.[0].port <= 2));

test('two blocks intersect in just the addresses that both hold', async () => {
  await fc.assert(
    fc.property(block, block, address, (one, other, ip) => {
      expect(inAnyBlock(ip, intersectBlocks(one, other))).toBe(inAnyBlock(ip, [one]) && inAnyBlock(ip, [other]));
    }),
    SEEDED,
  );
});

test('the ranges for nftables hold just the addresses of their block', async () => {
  await fc.assert(
    fc.property(block, address, (one, ip) => {
      const number = Buffer.from(ip.split('.').map(Number)).readUInt32BE();
      expect(rangesOf(one).some(([first, last]) => first <= number && number <= last)).toBe(inAnyBlock(ip, [one]));
    }),
    SEEDED,
  );
});

test('a tenant’s rule allows what it names within the network isolation, and never everything', async () => {
  await fc.assert(
    fc.property(fc.array(block, { minLength: 1, maxLength: 3 }), address, (blocks, ip) => {
      const rules = egressOf({ to: blocks.map((ipBlock) => ({ ipBlock })) });
      const allows = rules.some(
        ({ to }) =>
          to.length === 0 ||
          inAnyBlock(
            ip,
            to.map(({ ipBlock }) => ipBlock),
          ),
      );
      expect(allows).toBe(inAnyBlock(ip, blocks) && inAnyBlock(ip, INTERNET));
    }),
    SEEDED,
  );
});

test.each([
  [[{ protocol: 'UDP', port: 53 }], ['10.96.5.2/32 UDP']],
  [[{ port: 'dns-tcp' }], ['10.96.5.2/32 TCP']],
  [[{ port: 6443 }], ['10.96.5.1/32 TCP']],
  [[{ port: 50, endPort: 500 }], ['10.96.5.1/32 TCP', '10.96.5.2/32 TCP']],
  [[{ port: 80 }], []],
])('the ports %j open %j of the API server and DNS', (ports, opened) => {
  const [, ...system] = egressOf({ ports });
  expect(system.flatMap((rule) => rule.ports.map(({ protocol }) => `${rule.to[0].ipBlock.cidr} ${protocol}`))).toEqual(
    opened,
  );
});

test.each(['010.0.0.0/8', '10.0.0.0/08'])('the ambiguous range %s is refused', (text) => {
  expect(() => egressOf({ to: [{ ipBlock: { cidr: text } }] })).toThrow(/leading zeros/);
});
