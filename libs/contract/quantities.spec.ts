import { expect, test } from '@jest/globals';
import { budgetChange } from './budgets.ts';
import { createCapsule } from './capsules.ts';

test.each([
  [{ memory: '512m' }, /fraction of a byte/],
  [{ memory: 4 }, /would be 4 bytes/],
  [{ storage: '100' }, /would be 100 bytes/],
  [{ cpu: '4Gi' }, /Give cores/],
  [{ clusters: 1.5 }, /whole number/],
  [{ gpus: '500m' }, /whole number/],
])('the budget %j is refused', (budget, reason) =>
  expect(budgetChange.safeParse(budget).error.issues[0].message).toMatch(reason),
);

test('what a reply shows can be sent back', () => {
  const read = budgetChange.parse({ memory: '1.1Gi', storage: 0, configSize: '2Ki', cpu: '250m', objects: '2k' });
  expect(read).toEqual({ memory: 1_181_116_007, storage: 0, configSize: 2048, cpu: 0.25, objects: 2000 });
  expect(budgetChange.parse(read)).toEqual(read);
});

test("a capsule's bare memory is MiB, in quotes too", () => {
  const read = (memory) => createCapsule.safeParse({ name: 'a', containers: [{ image: 'a', memory }] });
  expect(['512', 1.5].map((memory) => read(memory).data.containers[0].memory)).toEqual(['512Mi', '1.5Mi']);
  expect(read('512m').error.issues).toMatchObject([{ path: ['containers', 0, 'memory'] }]);
});
