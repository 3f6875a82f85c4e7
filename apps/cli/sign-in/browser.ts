import { spawn } from 'node:child_process';
import { createServer } from 'node:http';
import { closerOf, listen } from '#libs/runtime/listen';
import { EXIT, Failure } from '../exit-codes.ts';
import { withProgress } from '../progress.ts';

const PATIENCE_MINUTES = 5;

export const callbackAddress = (port: number): string => `http://127.0.0.1:${port}/callback`;

function openBrowser({ href }: URL): void {
  console.error(`Sign in at this address, or press Ctrl-C and add --key to use an API key:\n\n  ${href}\n`);
  const opener = process.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open');
  // Where there is no browser, the address above is enough.
  spawn(opener, [href], { stdio: 'ignore', detached: true })
    .on('error', () => undefined)
    .unref();
}

/** Sends the user to `start`, and resolves to the address at which the provider sends them back with `state`. */
export async function visit(start: URL, port: number, state: string): Promise<URL> {
  const server = createServer();
  const close = closerOf(server);
  await listen(server, '127.0.0.1', port, 'Choose another with --callback-port.');
  await using cleanUp = new AsyncDisposableStack();
  cleanUp.defer(close);
  const returned = new Promise<URL>((resolve, reject) => {
    const tooLate = new Failure(EXIT.timedOut, `Nobody signed in within ${PATIENCE_MINUTES} minutes.`);
    setTimeout(() => reject(tooLate), PATIENCE_MINUTES * 60_000).unref();
    server.on('request', ({ url = '' }, response) => {
      const address = new URL(callbackAddress(port));
      address.search = url.replace(/^[^?]*/, '');
      if (address.searchParams.get('state') !== state) return void response.writeHead(404).end();
      response.writeHead(200, { 'content-type': 'text/plain', connection: 'close' });
      response.end('You can close this page, and go back to the terminal.\n', () => resolve(address));
    });
  });
  openBrowser(start);
  return await withProgress('you to sign in', () => returned);
}
