import { once } from 'node:events';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, UserError } from './errors.ts';

/** Starts listening and returns the port. `remedy` tells the user what to do if the port is taken. */
export async function listen(server: Server, host: string, port: number, remedy = ''): Promise<number> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const reason = errorCode(error) === 'EADDRINUSE' ? 'the port is in use' : errorCode(error);
    throw new UserError(`Cannot listen on ${host}:${port}: ${reason}. ${remedy}`.trim());
  }
  return (server.address() as AddressInfo).port;
}

/** Throws if nothing could listen there. */
export async function requireFreePort(host: string, port: number, remedy?: string): Promise<void> {
  const probe = createServer((socket) => socket.destroy());
  await listen(probe, host, port, remedy);
  await probe[Symbol.asyncDispose]();
}

/** Returns a function that closes the server and every connection that it took, upgraded ones too, after `graceMs`. */
export function closerOf(server: Server): (graceMs?: number) => Promise<void> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  return async (graceMs) => {
    const closed = server[Symbol.asyncDispose]();
    if (graceMs) await Promise.race([closed, sleep(graceMs, undefined, { ref: false })]);
    for (const socket of sockets) socket.destroy();
    await closed;
  };
}
