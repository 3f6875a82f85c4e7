import {
  ServerResponse,
  type ClientRequest,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type Server,
} from 'node:http';
import { Agent, request as httpsRequest } from 'node:https';
import type { Socket } from 'node:net';
import { createSecureContext } from 'node:tls';
import { describeError } from '#libs/runtime/errors';
import { retry } from '#libs/runtime/retry';
import type { Connection } from './connection.ts';
import { KubeError } from './kube-error.ts';

// Shorter than the time for which an API server keeps an idle connection, so that it never closes one under us.
const IDLE_MS = 60_000;
const CONNECT_WITHIN_MS = 2500;
const RECONNECT_FOR_MS = 10_000;
const PASSED_HEADERS =
  /^(accept(-encoding|-language)?|cache-control|content-(encoding|length|type)|if-[a-z-]+|kubectl-(command|session)|range|sec-websocket-[a-z]+|transfer-encoding|user-agent|x-stream-protocol-version)$/;
const HOP_HEADERS = new Set(['connection', 'keep-alive', 'transfer-encoding']);

const upgrading = new WeakSet<IncomingMessage>();

export const isUpgrade = (request: IncomingMessage): boolean => upgrading.has(request);

export function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

function sendFailure(response: ServerResponse, error: unknown): void {
  if (response.headersSent) return void response.destroy();
  const failure = error instanceof KubeError ? error : new KubeError(503, 'ServiceUnavailable', describeError(error));
  const { status: code, reason, message } = failure;
  if (code === 429) response.setHeader('retry-after', 1);
  sendJson(response, code, {
    kind: 'Status',
    apiVersion: 'v1',
    metadata: {},
    status: 'Failure',
    message,
    reason,
    code,
  });
}

/** Gives plain requests and upgrades to one handler. What it throws is answered as an API server would. */
export function serveApi(
  server: Server,
  handle: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
): void {
  const serve = (request: IncomingMessage, response: ServerResponse): void =>
    void Promise.try(handle, request, response).catch((error: unknown) => sendFailure(response, error));
  server.on('request', serve);
  server.on('upgrade', (request: IncomingMessage, socket: Socket, head: Buffer) => {
    upgrading.add(request);
    socket.on('error', () => socket.destroy()).unshift(head);
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    try {
      response.assignSocket(socket);
    } catch {
      // It was sent behind a request that is not answered yet.
      return void socket.destroy();
    }
    response.on('finish', () => socket.destroySoon());
    serve(request, response);
  });
}

/** Joins two connections until either closes. */
export function splice(one: Socket, other: Socket): void {
  for (const [from, to] of [[one, other] as const, [other, one] as const]) {
    from.on('error', () => to.destroy()).on('close', () => to.destroySoon());
    from.setTimeout(0).pipe(to);
  }
}

function headersFor(request: IncomingMessage): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = {};
  for (const [name, values] of Object.entries(request.headersDistinct)) {
    if (PASSED_HEADERS.test(name)) headers[name] = values;
  }
  if (!isUpgrade(request)) return headers;
  // No byte of the client's goes on until the server has agreed to the upgrade.
  delete headers['content-length'];
  delete headers['transfer-encoding'];
  return { ...headers, connection: 'Upgrade', upgrade: request.headers.upgrade };
}

function relay(reply: IncomingMessage, response: ServerResponse): number {
  const headers = Object.fromEntries(Object.entries(reply.headers).filter(([name]) => !HOP_HEADERS.has(name)));
  response.writeHead(reply.statusCode ?? 502, headers);
  // A watch may say nothing more for a long time.
  if (!headers['content-length']) response.flushHeaders();
  reply.on('error', () => response.destroy()).pipe(response);
  return response.statusCode;
}

function switchProtocols(reply: IncomingMessage, server: Socket, head: Buffer, client: Socket): number {
  const lines = reply.rawHeaders.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`));
  client.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`);
  server.unshift(head);
  splice(client, server);
  return 101;
}

/** No byte has gone to the server, so the request can be made again. */
class NotSent extends Error {}

function onceConnected(outgoing: ClientRequest, send: () => void): void {
  outgoing.once('socket', (socket) => {
    if (!socket.connecting) return send();
    // The address of a pod that is gone refuses nothing.
    const timer = setTimeout(
      () => socket.connecting && outgoing.destroy(new Error('no answer')),
      CONNECT_WITHIN_MS,
    ).unref();
    socket.once('secureConnect', () => {
      clearTimeout(timer);
      send();
    });
  });
}

/** Kept connections to one API server, to which requests are streamed. Only known headers pass. */
export class Upstream {
  private readonly agent: Agent;
  private readonly url: URL;

  constructor({ server, tls: { servername, rejectUnauthorized = true, ...identity } }: Connection) {
    const secureContext = createSecureContext(identity);
    this.agent = new Agent({
      keepAlive: true,
      timeout: IDLE_MS,
      secureContext,
      servername,
      rejectUnauthorized,
    });
    this.url = new URL(server);
  }

  /** Resolves to the server's status, once its answer has begun. It waits a while for a server that is being replaced. */
  forward(...call: Parameters<Upstream['send']>): Promise<number> {
    return retry(() => this.send(...call), {
      delayMs: ({ error, elapsedMs }) => error instanceof NotSent && elapsedMs <= RECONNECT_FOR_MS && 100,
    });
  }

  private send(
    request: IncomingMessage,
    response: ServerResponse,
    path: string,
    added: OutgoingHttpHeaders,
  ): Promise<number> {
    return new Promise((resolve, reject) => {
      if (request.socket.destroyed) throw new Error('The client has gone');
      const outgoing = httpsRequest(this.url, {
        agent: this.agent,
        method: request.method,
        path: this.url.pathname.replace(/\/$/, '') + path,
        headers: { ...headersFor(request), ...added },
      });
      let isConnected = false;
      outgoing.setNoDelay(true);
      outgoing.on('error', (cause) =>
        reject(isConnected ? cause : new NotSent('Cannot reach the API server', { cause })),
      );
      // What a listener throws would end the process.
      const answer = (pass: () => number): void => {
        try {
          resolve(pass());
        } catch (error) {
          outgoing.destroy();
          reject(error);
        }
      };
      outgoing.on('response', (reply) => answer(() => relay(reply, response)));
      outgoing.on('close', () => isConnected && reject(new Error('The API server closed the connection')));
      onceConnected(outgoing, () => {
        isConnected = true;
        if (request.socket.destroyed) return void outgoing.destroy();
        response.on('close', () => response.writableFinished || outgoing.destroy());
        if (isUpgrade(request)) outgoing.end();
        else request.pipe(outgoing);
      });
      if (!isUpgrade(request)) return;
      outgoing.on('upgrade', (reply, socket, head) =>
        answer(() => switchProtocols(reply, socket, head, request.socket)),
      );
    });
  }

  /** Ends the requests under way too. */
  close(): void {
    this.agent.destroy();
  }
}
