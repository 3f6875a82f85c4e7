import { createServer as createHttpServer, type IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import { isIP, type Socket } from 'node:net';
import { createSecureContext, TLSSocket } from 'node:tls';
import { hostAndPort } from '#libs/control-plane/program';
import type { KubeClient } from '#libs/kube/client';
import { KubeError } from '#libs/kube/kube-error';
import { serveApi, splice } from '#libs/kube/proxy';
import { issueCertificate, type KeyPair } from '#libs/pki/certificates';
import { describeError } from '#libs/runtime/errors';
import { closerOf, listen } from '#libs/runtime/listen';
import { KUBELET_PORT } from '#libs/translate/node';
import { Refusal } from '#libs/translate/refusal';
import { isOwnAddress } from '../reach.ts';
import type { Session } from '../session.ts';
import { dialFor } from './egress.ts';
import { HOOKS_HOST, METRICS_HOST, METRICS_SERVICE } from './hosts.ts';
import { AgentServices } from './services.ts';

export interface AgentOptions {
  host: string;
  port: number;
  /** Has signed one client certificate for each virtual cluster, which names it. */
  authority: KeyPair;
  superClient: KubeClient;
  sessionOf: (clusterId: string) => Session | undefined;
}

type ServiceName = keyof AgentServices;

const ESTABLISHED = 'HTTP/1.1 200 OK\r\n\r\n';

function serviceAt(session: Session | undefined, host: string, port: number): ServiceName | undefined {
  if (host === HOOKS_HOST) return 'hooks';
  if (host === METRICS_HOST) return 'metrics';
  // A pod may listen on the kubelet's port too.
  return port === KUBELET_PORT && isIP(host) && !(session && isOwnAddress(session, host)) ? 'kubelet' : undefined;
}

/** An API server shows its user the status line, and nothing else of a refusal. */
function refuse(socket: Socket, error: unknown): void {
  const reason = describeError(error).replace(/[^ -~]/g, ' ');
  socket.end(`HTTP/1.1 ${error instanceof Refusal ? 403 : 502} ${reason}\r\nContent-Length: 0\r\n\r\n`);
}

/** The one door for every call that the API server of a virtual cluster makes: an HTTP CONNECT proxy. */
export async function startAgent(options: AgentOptions): Promise<{ url: string; stop: () => Promise<void> }> {
  const { host, authority, sessionOf } = options;
  const hosts = [host, HOOKS_HOST, `${METRICS_SERVICE.name}.${METRICS_SERVICE.namespace}.svc`];
  const identity = { ...(await issueCertificate(authority, { commonName: 'vcm-agent', hosts })), ca: authority.cert };
  const secureContext = createSecureContext(identity);
  const services = new AgentServices(options.superClient);
  const tunnels = new WeakMap<Socket, { clusterId: string; service: ServiceName }>();

  function syncedSession(clusterId: string): Session {
    const session = sessionOf(clusterId);
    if (!session) throw new KubeError(503, 'ServiceUnavailable', 'The cluster is not being synced yet');
    session.requireSynced();
    return session;
  }

  // It never listens: tunnels are handed to it.
  const inner = createHttpServer({ requestTimeout: 0, keepAliveTimeout: 120_000 });
  serveApi(inner, async (request, response) => {
    const tunnel = tunnels.get(request.socket);
    if (!tunnel) throw new Error('The request did not come through a tunnel');
    const url = new URL(`https://agent${request.url}`);
    await services[tunnel.service]({ session: syncedSession(tunnel.clusterId), url, request, response });
  });

  async function openTunnel({ url = '' }: IncomingMessage, socket: TLSSocket): Promise<void> {
    const clusterId = String(socket.getPeerCertificate().subject.CN);
    const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(url) ?? [];
    const target = bracketed ?? plain;
    if (!target) throw new Refusal('The address has no host and port');
    const service = serviceAt(sessionOf(clusterId), target, Number(port));
    if (service) {
      await new Promise((resolve) => socket.write(ESTABLISHED, resolve));
      const secured = new TLSSocket(socket, { isServer: true, secureContext });
      tunnels.set(secured, { clusterId, service });
      return void inner.emit('connection', secured);
    }
    const dialled = await dialFor(syncedSession(clusterId), target, Number(port));
    if (socket.destroyed) return void dialled.destroy();
    socket.write(ESTABLISHED);
    splice(socket, dialled);
  }

  const server = createServer({ ...identity, requestCert: true, noDelay: true }, (_request, response) =>
    response.writeHead(405).end(),
  );
  server.on('connect', (request: IncomingMessage, socket: TLSSocket) => {
    socket.on('error', () => socket.destroy());
    openTunnel(request, socket).catch((error: unknown) => refuse(socket, error));
  });
  const stop = closerOf(server);
  return { url: `https://${hostAndPort(host, await listen(server, host, options.port))}`, stop };
}
