import { expect, test } from '@jest/globals';
import { DEFAULT_POLICY, policy } from '#libs/domain/policy';
import { parseSettings } from './settings-file.ts';

const parsePolicy = (text) => parseSettings(policy, text);

test('a BOM, CRLF, comments and several documents change nothing', () => {
  const saved =
    '\uFEFF# ours\r\n---\r\nreservedTaints:\r\n  - dedicated # infra\r\n---\r\netcdSize: 2Gi\r\npodCidrs:\r\n---\r\n';
  expect(parsePolicy(saved)).toEqual({ ...DEFAULT_POLICY, reservedTaints: ['dedicated'], etcdSize: 2 ** 31 });
  expect(parsePolicy('# nothing yet\n')).toEqual(DEFAULT_POLICY);
});

test.each([
  ['etcdSize: 1Gi\n---\netcdSize: 2Gi', /etcdSize is given twice/],
  ['reachableCidrs: [10.0.0.0]', /Give a range/],
  ["reservedTaints: ['a'')']", /Give a key/],
  ['podCidrs: [', /line 1/],
])('%j is refused', (text, message) => expect(() => parsePolicy(text)).toThrow(message));
