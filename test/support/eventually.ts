import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `check` until it stops throwing, and resolves to its result. Past the time, its last error is thrown. */
export async function eventually(check, seconds = 60) {
  const began = Date.now();
  const deadline = began + seconds * 1000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      // Most checks start kubectl, which takes the processors from what they wait for.
      await sleep(Math.min(1500, 200 + (Date.now() - began) / 4));
    }
  }
}
