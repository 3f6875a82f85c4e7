import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `check` until it stops throwing, and resolves to its result. Past the time, its last error is thrown. */
export async function eventually(check, seconds = 60) {
  const began = Date.now();
  const deadline = began + seconds * 1000;
  for (;;) {
    const triedAt = Date.now();
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      // A slow check, such as one that starts kubectl, takes the processors from what it waits for.
      await sleep(Math.min(1500, 50 + 2 * (Date.now() - triedAt) + (Date.now() - began) / 20));
    }
  }
}
