import { retry } from '#libs/runtime/retry';

/** Repeats `check` until it stops throwing. It is cheap here, so it is tried far more often than `eventually` would. */
export const soon = (check) => retry(check, { delayMs: ({ elapsedMs }) => elapsedMs < 15_000 && 10 });
