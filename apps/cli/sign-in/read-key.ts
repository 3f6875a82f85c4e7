import { createInterface } from 'node:readline/promises';
import { text } from 'node:stream/consumers';
import { EXIT, exitCodeOfSignal, Failure } from '../exit-codes.ts';
import { canBeSent } from './target.ts';

/** With no output stream, readline turns the terminal's echo off and has nowhere to echo itself. */
async function askWithoutEcho(prompt: string): Promise<string> {
  using cleanUp = new DisposableStack();
  cleanUp.defer(() => process.stderr.write('\n'));
  const lines = cleanUp.use(createInterface({ input: process.stdin, terminal: true }));
  lines.on('SIGINT', () => process.exit(exitCodeOfSignal('SIGINT')));
  process.stderr.write(prompt);
  for await (const line of lines) return line;
  return '';
}

/** Never from an argument, which other users and the shell's history would see. */
export async function readKey(server: string): Promise<string> {
  const key = (await (process.stdin.isTTY ? askWithoutEcho(`API key for ${server}: `) : text(process.stdin))).trim();
  if (!canBeSent(key)) throw new Failure(EXIT.usage, 'Give the API key alone, as one line of UTF-8 text.');
  return key;
}
