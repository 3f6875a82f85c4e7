import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `check` until it stops throwing, and resolves to its result. Past the time, its last error is thrown. */
export async function eventually(check, seconds = 60) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(200);
    }
  }
}
