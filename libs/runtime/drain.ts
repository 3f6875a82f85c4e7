import type { Server, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { closerOf } from './listen.ts';

export interface Drain {
  /** How long to go on taking connections, while load balancers hear that we are going. */
  noticeMs: number;
  /** How long requests and sessions then have to end. */
  graceMs: number;
}

// These never end by themselves, and their clients pick them up again elsewhere.
const ENDLESS = /[?&]watch=(true|1)|\/events(\?|$)/;

/** Returns a function that stops the server without failing a request. Without a `drain`, it stops at once. */
export function drainerOf(server: Server, drain: Drain | undefined): () => Promise<void> {
  const closeAll = closerOf(server);
  if (!drain) return closeAll;
  const open = new Set<ServerResponse>();
  let isDraining = false;
  server.prependListener('request', (_request, response) => {
    if (isDraining) response.shouldKeepAlive = false;
    open.add(response.once('close', () => open.delete(response)));
  });
  return async () => {
    isDraining = true;
    await sleep(drain.noticeMs);
    for (const response of open) {
      response.shouldKeepAlive = false;
      if (response.headersSent && ENDLESS.test(response.req.url ?? '')) response.destroy();
    }
    using _sweep = setInterval(() => server.closeIdleConnections(), 250);
    await closeAll(drain.graceMs);
  };
}
