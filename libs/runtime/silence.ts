import type { Clock } from './clock.ts';

/** Calls `onSilence` once `heard` has not been called for `limitMs`, unless it has been disposed of by then. */
export function watchForSilence(
  clock: Clock,
  limitMs: number,
  onSilence: () => void,
): Disposable & { heard: () => void } {
  const ending = new AbortController();
  let heardAt: number | undefined = clock.now();
  // One sleep covers many calls of `heard`, which a busy stream makes thousands of.
  const waitForSilence = async (): Promise<void> => {
    while (heardAt !== undefined) {
      const remainingMs = Math.min(limitMs, heardAt + limitMs - clock.now());
      heardAt = undefined;
      await clock.sleep(Math.max(0, remainingMs), { signal: ending.signal, ref: false });
    }
  };
  waitForSilence().then(onSilence, () => undefined);
  return { heard: () => void (heardAt = clock.now()), [Symbol.dispose]: () => ending.abort() };
}
