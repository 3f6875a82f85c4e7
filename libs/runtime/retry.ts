import { SYSTEM_CLOCK, type Clock } from './clock.ts';

export interface FailedAttempt {
  error: unknown;
  /** 1 for the first. */
  failures: number;
  /** Since the first attempt began. */
  elapsedMs: number;
}

export interface RetryOptions {
  /** How long to wait before the next attempt, or false to give up and throw this one's error. */
  delayMs: (failed: FailedAttempt) => number | false;
  signal?: AbortSignal;
  clock?: Clock;
}

/** Repeats `attempt` until it does not throw. */
export async function retry<T>(
  attempt: () => Promise<T> | T,
  { delayMs, signal, clock = SYSTEM_CLOCK }: RetryOptions,
): Promise<T> {
  const startedAt = clock.now();
  for (let failures = 1; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      const delay = delayMs({ error, failures, elapsedMs: clock.now() - startedAt });
      if (delay === false) throw error;
      await clock.sleep(delay, { signal });
    }
  }
}
