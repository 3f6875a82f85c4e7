import { createLogger, type Logger } from '#libs/runtime/logger';

/** One Ctrl-C arrives several times, since npm and our launcher both pass it on. So a later one is no new order. */
function stopRequested(): Promise<unknown> {
  return new Promise((stop) => ['SIGINT', 'SIGTERM', 'SIGHUP'].forEach((signal) => process.on(signal, stop)));
}

export interface Run {
  log: Logger;
  /** What is put here is stopped in reverse order. */
  cleanUp: AsyncDisposableStack;
  stop: Promise<unknown>;
}

/** Ends the process once `serve` has returned and all is cleaned up. */
export async function runUntilStopped(logLevel: string, serve: (run: Run) => Promise<void>): Promise<never> {
  const stop = stopRequested();
  const log = createLogger(logLevel, process.stderr);
  // One odd request or object must not end every tenant's control plane. Unhandled rejections come here too.
  process.on('uncaughtException', (error) => log.error({ err: error }, 'A task failed unexpectedly'));
  // Nor must a log that cannot be written, as on a full disk.
  process.stderr.on('error', () => undefined);
  {
    await using cleanUp = new AsyncDisposableStack();
    await serve({ log, cleanUp, stop });
  }
  process.exit(0);
}
