import { spawnSync } from 'node:child_process';

/** A step of the set-up failed for a reason that the user can mend. */
export class SetupError extends Error {}

/** @type {(message: string) => void} */
export const announce = (message) => console.error(`vcm: ${message}`);

/** @type {(command: string) => boolean} */
export const isOnPath = (command) => spawnSync('sh', ['-c', 'command -v "$0"', command]).status === 0;

/**
 * Runs a step to its end, with its output on ours. Standard output is kept for results.
 * @type {(command: string, args: string[], options?: import('node:child_process').SpawnSyncOptions) => void}
 */
export const runStep = (command, args, options) => {
  const { status, error } = spawnSync(command, args, { stdio: ['ignore', 2, 2], ...options });
  if (status !== 0)
    throw new SetupError(`"${[command, ...args].join(' ')}" failed${error ? `: ${error.message}` : ''}`);
};
