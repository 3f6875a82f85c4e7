import { SYSTEM_CLOCK, type Clock } from './clock.ts';

export interface UntilOptions {
  timeoutMs?: number;
  intervalMs?: number;
  signal?: AbortSignal;
  clock?: Clock;
}

type Falsy = false | null | undefined;

/** Repeats `attempt` until it gives a truthy value. On a timeout, its last failure is the error's cause. */
export async function until<T>(
  what: string,
  attempt: () => Promise<T | Falsy> | T | Falsy,
  { timeoutMs = 60_000, intervalMs = 50, signal, clock = SYSTEM_CLOCK }: UntilOptions = {},
): Promise<T> {
  const deadline = clock.now() + timeoutMs;
  for (;;) {
    let cause: unknown;
    try {
      const result = await attempt();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    if (clock.now() >= deadline) throw new Error(`Timed out waiting for ${what}`, { cause });
    await clock.sleep(intervalMs, { signal });
  }
}
