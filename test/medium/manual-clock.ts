import { setImmediate as nextTurn } from 'node:timers/promises';

/** A clock that stands still, and whose sleepers wake only when it is advanced past their time. */
export class ManualClock {
  time = Date.parse('2030-01-07T00:00:00Z');
  sleepers = new Set();

  now = () => this.time;

  sleep = async (ms, { signal } = {}) => {
    signal?.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers();
    const sleeper = { at: this.time + ms, wake: resolve };
    const abort = () => reject(signal.reason);
    this.sleepers.add(sleeper);
    signal?.addEventListener('abort', abort);
    await promise.finally(() => {
      this.sleepers.delete(sleeper);
      signal?.removeEventListener('abort', abort);
    });
  };

  /** Wakes the sleepers in order, each at its own time. */
  async advance(ms) {
    const end = this.time + ms;
    for (;;) {
      await nextTurn();
      const [next] = [...this.sleepers].sort((one, other) => one.at - other.at);
      if (!next || next.at > end) break;
      this.time = next.at;
      next.wake();
    }
    this.time = end;
  }
}
