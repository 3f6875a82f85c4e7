import { setImmediate as nextTurn } from 'node:timers/promises';

/** A clock that stands still until it is advanced. Whoever sleeps on it advances it. */
export class TestClock {
  time = Date.parse('2030-01-07T00:00:00Z');

  now = () => this.time;

  advance(ms) {
    this.time += ms;
  }

  sleep = async (ms, { signal } = {}) => {
    this.advance(ms);
    await nextTurn(undefined, { signal });
  };
}
