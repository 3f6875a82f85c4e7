import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { Refusal } from '#libs/translate/refusal';
import type { Session } from '../engine/session.ts';
import { isAllowedDestination } from '../network/allowed-destinations.ts';

const DIAL_TIMEOUT_MS = 10_000;

/** Connects a tenant's API server to one of its own pods or Services, or to a public address. */
export async function dialFor(session: Session, host: string, port: number): Promise<Socket> {
  // The address that was checked is the one dialled, so a name cannot change its answer in between.
  const addresses = await lookup(host, { all: true, order: 'ipv4first' });
  const allowed = addresses.find(({ address }) => isAllowedDestination(session, address));
  if (!allowed) throw new Refusal("Only this cluster's own pods and Services, and public addresses, can be called");
  const socket = connect({ host: allowed.address, port, noDelay: true, keepAlive: true });
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(DIAL_TIMEOUT_MS) });
  } catch (error) {
    socket.destroy();
    throw error;
  }
  return socket;
}
