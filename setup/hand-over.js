import { spawn } from 'node:child_process';
import { constants } from 'node:os';

/**
 * Runs a program in this process's place: it gets our signals, dies with us, and its exit code is ours.
 * @type {(command: string[]) => void}
 */
export const handOver = (command) => {
  const child = spawn('setpriv', ['--pdeathsig', 'KILL', '--', ...command], { stdio: 'inherit' });
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
    process.on(signal, () => child.kill(signal));
  }
  child.on('exit', (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
};
