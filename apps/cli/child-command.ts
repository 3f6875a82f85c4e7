import { spawn, type ChildProcess } from 'node:child_process';
import { describeError, errorCode } from '#libs/runtime/errors';
import { EXIT, exitCodeOfSignal } from './exit-codes.ts';
import { warn } from './output.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/** Runs the user's command. From its making on, signals go to that command, and this process lives to clean up. */
export class ChildCommand {
  private readonly interruption = new AbortController();
  private child: ChildProcess | undefined;
  /** Aborts at the first signal, with its name as the reason. */
  readonly signal = this.interruption.signal;

  constructor(private readonly words: string[]) {
    for (const signal of SIGNALS) process.on(signal, () => this.hear(signal));
  }

  /** Resolves to the exit code, as a shell would give it. */
  run(env: NodeJS.ProcessEnv): Promise<number> {
    this.signal.throwIfAborted();
    const [command = '', ...args] = this.words;
    return new Promise((resolve) => {
      this.child = spawn(command, args, { stdio: 'inherit', env })
        .on('exit', (code, signal) => resolve(signal ? exitCodeOfSignal(signal) : (code ?? EXIT.failed)))
        .on('error', (error) => {
          const isMissing = errorCode(error) === 'ENOENT';
          warn(`Cannot run ${command}: ${isMissing ? 'there is no such command' : describeError(error)}.`);
          resolve(isMissing ? EXIT.noSuchCommand : EXIT.cannotRun);
        });
    });
  }

  private hear(signal: NodeJS.Signals): void {
    this.interruption.abort(signal);
    // A terminal sends these to the command itself, and many programs take a second one as "stop at any cost".
    const hasHeardIt = process.stdin.isTTY && (signal === 'SIGINT' || signal === 'SIGQUIT');
    if (!hasHeardIt) this.child?.kill(signal);
  }
}
