import { execFile } from 'node:child_process';

/** Runs a program to its end, and resolves to `{ code, stdout, stderr }` however it ends. */
export function attempt([command, ...args], { input = '', env = {}, cwd } = {}) {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...env }, cwd, maxBuffer: 2 ** 28, timeout: 150_000 };
    const child = execFile(command, args, options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    child.stdin.on('error', () => undefined).end(input);
  });
}

/** Resolves to the output of a program that must succeed. */
export async function output(command, options = {}) {
  const { code, stdout, stderr } = await attempt(command, options);
  if (code !== 0) throw new Error(`${command.join(' ')} ended with ${code}: ${stderr}${stdout}`);
  return stdout.trim();
}
