import sequencer from '@jest/test-sequencer';

const named = (names) => names.split(' ').map((name) => `/${name}.spec`);

// Each of these keeps dozens of programs busy for as long as it runs. Side by side they starve each other.
const HEAVY = named('chart day-two-pods outages day-two-processes pod-driver');
const FILES_APART = 7;
// So that the workers end together.
const SLOWEST_FIRST = [
  ...named('snapshots one-cluster sleep openapi console placement upkeep volumes older-database open-network'),
  ...named('external-super super-admission pool network-isolation main-job automation templates failed-rollback'),
  ...named('machine cli capsules tenants'),
  '/test/node/',
  '/test/e2e/',
  '/',
];

const rankOf = ({ path }) => SLOWEST_FIRST.findIndex((part) => path.includes(part));

export default class HeavyApart extends (sequencer.default ?? sequencer) {
  sort(tests) {
    // The only file to run is run in this process, and must start the real Node.
    if (tests.length === 1) process.execPath = process.env.VCM_TEST_NODE;
    const heavy = HEAVY.flatMap((part) => tests.filter(({ path }) => path.includes(part)));
    const order = tests.filter((each) => !heavy.includes(each)).sort((one, other) => rankOf(one) - rankOf(other));
    for (const [index, each] of heavy.entries()) order.splice(index * FILES_APART, 0, each);
    return order;
  }
}
