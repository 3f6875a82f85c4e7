import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '#setup/root';
import { attempt, output } from './command.ts';
import { eventually } from './eventually.ts';

const words = (line) => (typeof line === 'string' ? line.split(' ') : line);

/** Someone with a new home below `dir`, and both of the package's programs on their PATH. */
export class CliUser {
  constructor(dir, env = {}) {
    this.home = mkdtempSync(join(dir, "a user's home "));
    const bin = join(this.home, 'bin');
    mkdirSync(bin);
    for (const name of ['vcm', 'kubectl-vc']) symlinkSync(join(ROOT, 'bin', 'vcm.js'), join(bin, name));
    const unset = ['XDG_CONFIG_HOME', 'XDG_DATA_HOME', 'KUBECONFIG', 'VCM_SERVER', 'VCM_TOKEN', 'VCM_ADMIN_TOKEN'];
    this.env = {
      ...Object.fromEntries(unset.map((name) => [name, ''])),
      HOME: this.home,
      PATH: `${bin}:${process.env.PATH}`,
      BROWSER: 'true',
      ...env,
    };
  }

  path(...parts) {
    return join(this.home, ...parts);
  }

  attempt(line, { env, input } = {}) {
    return attempt(words(line), { input, env: { ...this.env, ...env }, cwd: this.home });
  }

  run(line, { env, input } = {}) {
    return output(words(line), { input, env: { ...this.env, ...env }, cwd: this.home });
  }

  /** Leaves a command running. `said` holds both its outputs, and `ended` resolves to its exit code. */
  start(line) {
    const [command, ...args] = words(line);
    const child = spawn(command, args, { env: { ...process.env, ...this.env }, cwd: this.home });
    const running = {
      child,
      said: '',
      ended: once(child, 'close').then(([code]) => code),
      says: (pattern) =>
        eventually(() => pattern.exec(running.said) ?? Promise.reject(new Error(`No ${pattern} in: ${running.said}`))),
    };
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (running.said += text));
    return running;
  }

  /** As `start`, on a terminal. */
  startOnTerminal(line) {
    return this.start(['env', 'TERM=xterm', 'script', '--quiet', '--return', '--command', line, '/dev/null']);
  }
}
