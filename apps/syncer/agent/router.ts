import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TLSSocket } from 'node:tls';
import { AGENT_NAME } from '#libs/control-plane/access';
import { hasStatus, KubeError } from '#libs/kube/kube-error';
import { issueCertificate, type KeyPair } from '#libs/pki/certificates';
import type { Session } from '../engine/session.ts';
import type { Sessions } from '../engine/sessions.ts';

// No cluster's id has a colon.
const PEER_NAME = 'vcm:peer';
const CLUSTER_HEADER = 'x-vcm-cluster';
const NOT_HERE = 421;
// Long enough for a dead worker's clusters to be taken over, and within the timeout of the Service hook.
const PATIENCE_MS = 20_000;
const CONNECT_WITHIN_MS = 2000;

/** The cluster's session in this worker, or the same tunnel as opened at the worker that has it. */
export type Route = { session: Session } | { peer: Socket };

/** An API server calls any worker. This finds the one that syncs its cluster. */
export class Router {
  private constructor(
    private readonly sessions: Sessions,
    private readonly identity: KeyPair & { ca: string },
  ) {}

  static async open(sessions: Sessions, authority: KeyPair): Promise<Router> {
    return new Router(sessions, {
      ...(await issueCertificate(authority, { commonName: PEER_NAME })),
      ca: authority.cert,
    });
  }

  async routeFor({ url = '', headers }: IncomingMessage, socket: TLSSocket): Promise<Route> {
    const caller = String(socket.getPeerCertificate().subject.CN);
    const isPassedOn = caller === PEER_NAME;
    const clusterId = isPassedOn ? String(headers[CLUSTER_HEADER]) : caller;
    const deadline = Date.now() + PATIENCE_MS;
    while (this.sessions.isWanted(clusterId) && !socket.destroyed && Date.now() < deadline) {
      const session = this.sessions.get(clusterId);
      if (session?.isSynced) return { session };
      if (isPassedOn && !this.sessions.holds(clusterId)) break;
      const holder = this.sessions.holderOf(clusterId);
      const peer = holder && (await this.passOn(holder, clusterId, url));
      if (peer) return { peer };
      await sleep(holder ? 200 : 20);
    }
    throw new KubeError(isPassedOn ? NOT_HERE : 503, '', 'The cluster is not being synced');
  }

  /** Undefined if that worker is gone, or has given the cluster up. */
  private async passOn(holder: string, clusterId: string, path: string): Promise<Socket | undefined> {
    const options = { ...this.identity, servername: AGENT_NAME, method: 'CONNECT', path, agent: false };
    const call = httpsRequest(holder, { ...options, headers: { [CLUSTER_HEADER]: clusterId } }).end();
    const timer = setTimeout(() => call.destroy(), CONNECT_WITHIN_MS);
    call.once('socket', (socket) => socket.once('secureConnect', () => clearTimeout(timer)));
    try {
      const [{ statusCode = 502, statusMessage = '' }, peer, head] = (await once(call, 'connect')) as [
        IncomingMessage,
        Socket,
        Buffer,
      ];
      peer.setNoDelay(true).unshift(head);
      if (statusCode === 200) return peer;
      peer.destroy();
      throw new KubeError(statusCode, '', statusMessage);
    } catch (error) {
      if (error instanceof KubeError && !hasStatus(error, NOT_HERE)) throw error;
      return undefined;
    }
  }
}
