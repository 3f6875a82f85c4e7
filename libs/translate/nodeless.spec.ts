import { expect, test } from '@jest/globals';
import { withoutNodes } from './nodeless.ts';

test("a message loses real nodes' names and addresses, and keeps others", () => {
  const real = ['node-1.example.com', '10.0.0.4', 'fd00::4'];
  const message = 'On node-1.example.com: dial 10.0.0.4:10250, [fd00::4]:10250 and 10.0.0.40 at 12:30:05.';
  expect(withoutNodes(message, (word) => real.includes(word))).toBe(
    'On virtual-node: dial virtual-node:10250, [virtual-node]:10250 and 10.0.0.40 at 12:30:05.',
  );
});
