import type { Clock } from './clock.ts';
import { retry } from './retry.ts';

export interface UntilOptions {
  timeoutMs?: number;
  intervalMs?: number;
  /** Picks the errors that end the wait at once. By default none does. */
  isFatal?: (error: unknown) => boolean;
  signal?: AbortSignal;
  clock?: Clock;
}

type Falsy = false | null | undefined;

const NO_RESULT = new Error('There is no result yet');

/** Repeats `attempt` until it gives a truthy value. On a timeout, its last failure is the error's cause. */
export function until<T>(
  what: string,
  attempt: () => Promise<T | Falsy> | T | Falsy,
  { timeoutMs = 60_000, intervalMs = 50, isFatal, signal, clock }: UntilOptions = {},
): Promise<T> {
  const requireResult = async (): Promise<T> => {
    const result = await attempt();
    if (!result) throw NO_RESULT;
    return result;
  };
  return retry(requireResult, {
    delayMs({ error, elapsedMs }) {
      if (error !== NO_RESULT && isFatal?.(error)) return false;
      if (elapsedMs < timeoutMs) return intervalMs;
      throw new Error(`Timed out waiting for ${what}`, { cause: error === NO_RESULT ? undefined : error });
    },
    signal,
    clock,
  });
}
