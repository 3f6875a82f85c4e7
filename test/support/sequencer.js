import sequencer from '@jest/test-sequencer';

const SLOW = 'chart outages day-two-pods day-two-processes snapshots pod-driver openapi placement sleep console upkeep';
const SLOWEST_FIRST = [...SLOW.split(' ').map((name) => `/${name}.spec`), '/test/node/', '/test/e2e/', '/'];
const rankOf = ({ path }) => SLOWEST_FIRST.findIndex((part) => path.includes(part));

/** So that the workers end together. */
export default class SlowestFirst extends (sequencer.default ?? sequencer) {
  sort(tests) {
    // The only file to run is run in this process, and must start the real Node.
    if (tests.length === 1) process.execPath = process.env.VCM_TEST_NODE;
    return tests.toSorted((one, other) => rankOf(one) - rankOf(other));
  }
}
