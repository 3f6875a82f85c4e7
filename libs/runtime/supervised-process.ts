import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { backoffMs } from './backoff.ts';
import { LogFile } from './log-file.ts';

export interface ProcessSpec {
  name: string;
  command: string;
  args: string[];
  logFile: string;
  /** The start of a command line that becomes the command. */
  launcher?: string[];
  cwd?: string;
  /** The whole environment besides PATH: ours holds secrets that no child needs. */
  env?: Record<string, string>;
  /** Files that a killed run leaves in the way of the next. */
  leftovers?: string[];
  stopSignal?: NodeJS.Signals;
  /** How long the process has to obey `stopSignal` before it is killed. */
  stopTimeoutMs?: number;
  /** Called when the process ends unasked, before it is started again. */
  onFailure?: (reason: string) => void;
}

const STEADY_AFTER_MS = 10_000;
const RECOVERED_AFTER_MS = 2000;

/** Keeps one program running until `stop`. The program dies with this process, even after `kill -9`. */
export class SupervisedProcess implements AsyncDisposable {
  /** Why the program last ended unasked, with the end of its output. */
  lastFailure: string | undefined;
  private child: ChildProcess | undefined;
  private restart: NodeJS.Timeout | undefined;
  private failures = 0;
  private startedAt = 0;
  private stopped = false;
  private readonly log: LogFile;

  constructor(private readonly spec: ProcessSpec) {
    this.log = new LogFile(spec.logFile);
    this.launch();
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  /** One that keeps ending does not count as up for the moments in between. */
  get isUp(): boolean {
    return this.child !== undefined && (this.failures < 2 || Date.now() - this.startedAt > RECOVERED_AFTER_MS);
  }

  get name(): string {
    return this.spec.name;
  }

  signal(signal: NodeJS.Signals): void {
    this.child?.kill(signal);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.restart);
    const { child } = this;
    if (child) {
      using _kill = setTimeout(() => child.kill('SIGKILL'), this.spec.stopTimeoutMs ?? 5000);
      child.kill(this.spec.stopSignal ?? 'SIGTERM');
      await once(child, 'exit');
    }
    this.log.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  private launch(): void {
    const { name, command, args, cwd, env, launcher = [] } = this.spec;
    this.startedAt = Date.now();
    for (const path of this.spec.leftovers ?? []) rmSync(path, { force: true });
    // Its own session keeps the terminal's Ctrl-C from it, so that we stop things in order.
    const child = spawn('setpriv', ['--pdeathsig', 'KILL', '--', ...launcher, command, ...args], {
      cwd,
      env: { PATH: process.env.PATH, ...env },
      stdio: ['ignore', this.log.descriptor, this.log.descriptor],
      detached: true,
    });
    this.child = child;
    const ended = (how: string): void => {
      this.child = undefined;
      if (this.stopped) return;
      this.failures = Date.now() - this.startedAt > STEADY_AFTER_MS ? 1 : this.failures + 1;
      this.lastFailure = `${name} ${how}: ${this.log.lastLine()}`;
      this.restart = setTimeout(() => this.launch(), backoffMs(this.failures, 100, 10_000));
      this.spec.onFailure?.(this.lastFailure);
    };
    child.once('error', (error) => ended(`could not start (${error.message})`));
    child.once('exit', (code, signal) => ended(signal ? `was killed by ${signal}` : `exited with code ${code}`));
  }
}
