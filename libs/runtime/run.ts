import { execFile } from 'node:child_process';

export interface RunOptions {
  cwd?: string;
  input?: string;
  /** The whole environment besides PATH. */
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** Runs a program to its end and gives its output. A failure's message is what the program said. */
export function run([command = '', ...args]: string[], { cwd, input, env, signal }: RunOptions = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(
      command,
      args,
      { cwd, signal, env: { PATH: process.env.PATH, ...env } },
      (error, stdout, stderr) => (error ? reject(new Error(stderr.trim() || error.message)) : resolve(stdout)),
    );
    // The exit code tells of a program that ended without reading.
    child.stdin?.on('error', () => undefined).end(input);
  });
}
