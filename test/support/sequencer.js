import sequencer from '@jest/test-sequencer';

const SLOWEST_FIRST = ['/chart.', '/outages.', '/day-two', '/snapshots.', '/sleep.', '/cli.', '/e2e/', '/node/', '/'];
const rankOf = ({ path }) => SLOWEST_FIRST.findIndex((part) => path.includes(part));

/** So that the workers end together. */
export default class SlowestFirst extends (sequencer.default ?? sequencer) {
  sort(tests) {
    // The only file to run is run in this process, and must start the real Node.
    if (tests.length === 1) process.execPath = process.env.VCM_TEST_NODE;
    return tests.toSorted((one, other) => rankOf(one) - rankOf(other));
  }
}
