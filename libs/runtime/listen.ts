import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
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
