import { setTimeout as sleep } from 'node:timers/promises';

export interface UntilOptions {
  timeoutMs?: number;
  intervalMs?: number;
  signal?: AbortSignal;
}

type Falsy = false | null | undefined;

/** Repeats `attempt` until it gives a truthy value. On a timeout, its last failure is the error's cause. */
export async function until<T>(
  what: string,
  attempt: () => Promise<T | Falsy> | T | Falsy,
  { timeoutMs = 60_000, intervalMs = 50, signal }: UntilOptions = {},
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    let cause: unknown;
    try {
      const result = await attempt();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    if (Date.now() >= deadline) throw new Error(`Timed out waiting for ${what}`, { cause });
    await sleep(intervalMs, undefined, { signal });
  }
}
