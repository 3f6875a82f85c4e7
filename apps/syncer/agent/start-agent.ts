import { createServer as createHttpServer, type IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import { isIP, type Socket } from 'node:net';
import { createSecureContext, TLSSocket } from 'node:tls';
import { AGENT_NAME } from '#libs/control-plane/access';
import { hostAndPort } from '#libs/control-plane/program';
import type { KubeClient } from '#libs/kube/client';
import { KubeError } from '#libs/kube/kube-error';
import { isUpgrade, serveApi, splice } from '#libs/kube/proxy';
import { issueCertificate, type KeyPair } from '#libs/pki/certificates';
import { describeError } from '#libs/runtime/errors';
import { closerOf, listen } from '#libs/runtime/listen';
import { KUBELET_PORT } from '#libs/translate/node';
import { Refusal } from '#libs/translate/refusal';
import type { Session } from '../engine/session.ts';
import type { Sessions } from '../engine/sessions.ts';
import { isOwnAddress } from '../network/allowed-destinations.ts';
import { dialFor } from './egress.ts';
import { HOOKS_HOST, METRICS_HOST, METRICS_SERVICE } from './hosts.ts';
import { Router } from './router.ts';
import { AgentServices } from './services.ts';

export interface AgentOptions {
  host: string;
  port: number;
  /** Has signed one client certificate for each virtual cluster, which names it. */
  authority: KeyPair;
  superClient: KubeClient;
  sessions: Sessions;
}

type ServiceName = keyof AgentServices;

interface Tunnel {
  session: Session;
  service: ServiceName;
  cut: () => void;
}

const ESTABLISHED = 'HTTP/1.1 200 OK\r\n\r\n';

function serviceAt(session: Session, host: string, port: number): ServiceName | undefined {
  if (host === HOOKS_HOST) return 'hooks';
  if (host === METRICS_HOST) return 'metrics';
  // A pod may listen on the kubelet's port too.
  return port === KUBELET_PORT && isIP(host) && !isOwnAddress(session, host) ? 'kubelet' : undefined;
}

/** An API server shows its user the status line, and nothing else of a refusal. */
function refuse(socket: Socket, error: unknown): void {
  const reason = describeError(error).replace(/[^ -~]/g, ' ');
  socket.end(
    `HTTP/1.1 ${error instanceof Refusal ? 403 : error instanceof KubeError ? error.status : 502} ${reason}\r\nContent-Length: 0\r\n\r\n`,
  );
}

/** An HTTP CONNECT proxy, through which the API server of a virtual cluster makes every outgoing call. */
export async function startAgent(options: AgentOptions): Promise<AsyncDisposable & { url: string }> {
  const { host, authority } = options;
  const hosts = [host, AGENT_NAME, HOOKS_HOST, `${METRICS_SERVICE.name}.${METRICS_SERVICE.namespace}.svc`];
  const identity = { ...(await issueCertificate(authority, { commonName: 'vcm-agent', hosts })), ca: authority.cert };
  const secureContext = createSecureContext(identity);
  const services = new AgentServices(options.superClient);
  const router = await Router.open(options.sessions, authority);
  const tunnels = new WeakMap<Socket, Tunnel>();

  // It never listens: tunnels are handed to it.
  const inner = createHttpServer({ requestTimeout: 0, keepAliveTimeout: 120_000 });
  serveApi(inner, async (request, response) => {
    const tunnel = tunnels.get(request.socket);
    if (!tunnel) throw new Error('The request did not come through a tunnel');
    const { session, service, cut } = tunnel;
    // An exec needs the session no more once it has begun.
    if (isUpgrade(request)) session.signal.removeEventListener('abort', cut);
    await services[service]({ session, url: new URL(`https://agent${request.url}`), request, response });
  });

  /** The tunnel ends with the session, so that the API server's next call finds the worker that has the cluster then. */
  async function serveInside(socket: TLSSocket, session: Session, service: ServiceName): Promise<void> {
    await new Promise((resolve) => socket.write(ESTABLISHED, resolve));
    const secured = new TLSSocket(socket, { isServer: true, secureContext });
    const cut = (): void => void secured.destroy();
    if (session.signal.aborted) return cut();
    session.signal.addEventListener('abort', cut);
    secured.once('close', () => session.signal.removeEventListener('abort', cut));
    tunnels.set(secured, { session, service, cut });
    inner.emit('connection', secured);
  }

  async function openTunnel(request: IncomingMessage, socket: TLSSocket): Promise<void> {
    const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(request.url ?? '') ?? [];
    const target = bracketed ?? plain;
    if (!target) throw new Refusal('The address has no host and port');
    const route = await router.routeFor(request, socket);
    if ('session' in route) {
      const service = serviceAt(route.session, target, Number(port));
      if (service) return serveInside(socket, route.session, service);
    }
    const onward = 'session' in route ? await dialFor(route.session, target, Number(port)) : route.peer;
    if (socket.destroyed) return void onward.destroy();
    socket.write(ESTABLISHED);
    splice(socket, onward);
  }

  const server = createServer({ ...identity, requestCert: true, noDelay: true }, (_request, response) =>
    response.writeHead(405).end(),
  );
  server.on('connect', (request: IncomingMessage, socket: TLSSocket) => {
    socket.on('error', () => socket.destroy());
    openTunnel(request, socket).catch((error: unknown) => refuse(socket, error));
  });
  const stop = closerOf(server);
  return { url: `https://${hostAndPort(host, await listen(server, host, options.port))}`, [Symbol.asyncDispose]: stop };
}
