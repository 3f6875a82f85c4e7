import { randomInt } from 'node:crypto';
import { requireFreePort } from './listen.ts';

// Below the ranges of node ports and of outgoing connections, so neither takes a port between our check and its use.
const FIRST_PORT = 20_000;
const LAST_PORT = 29_999;
const ATTEMPTS = 200;

const handedOut = new Set<number>();

const isFree = (host: string, port: number): Promise<boolean> =>
  requireFreePort(host, port).then(
    () => true,
    () => false,
  );

/** Keeps `claimPort` from giving a port to anyone but the one who had it. */
export function reservePort(port: number): void {
  handedOut.add(port);
}

/** A port on `host` for a child process: the one that it `had`, if that is free. Give it back with `releasePort`. */
export async function claimPort(host: string, had?: number): Promise<number> {
  if (had) {
    reservePort(had);
    if (await isFree(host, had)) return had;
    releasePort(had);
  }
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const port = randomInt(FIRST_PORT, LAST_PORT + 1);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    if (await isFree(host, port)) return port;
    handedOut.delete(port);
  }
  throw new Error(`Found no free port on ${host} from ${FIRST_PORT} to ${LAST_PORT}. Is it this machine's address?`);
}

export function releasePort(port: number): void {
  handedOut.delete(port);
}
