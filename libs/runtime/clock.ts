import { setTimeout as sleep } from 'node:timers/promises';

/** Time as a dependency, so that tests of expiry, schedules and backoff need not wait for it. */
export interface Clock {
  now: () => number;
  /** Rejects when the signal is aborted. It does not keep the process alive if `ref` is false. */
  sleep: (ms: number, options?: { signal?: AbortSignal; ref?: boolean }) => Promise<void>;
}

export const SYSTEM_CLOCK: Clock = {
  now: () => Date.now(),
  sleep: (ms, options) => sleep(ms, undefined, options),
};
