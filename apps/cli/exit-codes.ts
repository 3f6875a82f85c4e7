import { constants } from 'node:os';
import { UserError } from '#libs/runtime/errors';

export const EXIT = {
  failed: 1,
  usage: 2,
  denied: 3,
  notFound: 4,
  unavailable: 5,
  timedOut: 6,
  // Those of exec are docker's and the shell's, which commands leave alone.
  execFailed: 125,
  cannotRun: 126,
  noSuchCommand: 127,
} as const;

/** A failure that a script can tell from others by the exit code. */
export class Failure extends UserError {
  constructor(
    readonly exitCode: number,
    message: string,
  ) {
    super(message);
  }
}

export const hasExitCode = (error: unknown, code: number): boolean =>
  error instanceof Failure && error.exitCode === code;

export const exitCodeOfSignal = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];
