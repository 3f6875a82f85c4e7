import { execFile } from 'node:child_process';

export interface RunOptions {
  cwd?: string;
  input?: string;
}

/** Runs a program to its end and gives its output. A failure's message is what the program said. */
export function run([command = '', ...args]: string[], { cwd, input }: RunOptions = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(command, args, { cwd, env: { PATH: process.env.PATH } }, (error, stdout, stderr) =>
      error ? reject(new Error(stderr.trim() || error.message)) : resolve(stdout),
    );
    // The exit code tells of a program that ended without reading.
    child.stdin?.on('error', () => undefined).end(input);
  });
}
