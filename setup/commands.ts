import { spawnSync, type SpawnSyncOptions } from 'node:child_process';

/** A step of the set-up failed for a reason that the user can mend. */
export class SetupError extends Error {}

export const announce = (message: string): void => console.error(`vcm: ${message}`);

export const isOnPath = (command: string): boolean => spawnSync('sh', ['-c', 'command -v "$0"', command]).status === 0;

/** Runs a step to its end, with its output on ours. Standard output is kept for results. */
export function runStep(command: string, args: string[], options?: SpawnSyncOptions): void {
  const { status, error } = spawnSync(command, args, { stdio: ['ignore', 2, 2], ...options });
  if (status !== 0)
    throw new SetupError(`"${[command, ...args].join(' ')}" failed${error ? `: ${error.message}` : ''}`);
}
