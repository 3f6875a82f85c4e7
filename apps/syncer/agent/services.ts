import type { IncomingMessage, ServerResponse } from 'node:http';
import type { KubeClient } from '#libs/kube/client';
import type { Connection } from '#libs/kube/connection';
import { KubeError } from '#libs/kube/kube-error';
import type { KubeObject, Service } from '#libs/kube/objects';
import { sendJson, Upstream } from '#libs/kube/proxy';
import type { Session } from '../engine/session.ts';
import { answerReview } from './admission.ts';
import { reviewObject } from './guard-hook.ts';
import { GUARD_HOOK_PATH, MIRROR_HOOK_PATH, SERVICE_HOOK_PATH } from './hosts.ts';
import { superPathFor } from './kubelet-api.ts';
import { serveMetrics } from './metrics-api.ts';
import { admitMirrorEdit } from './mirror-hook.ts';
import { PodUsage } from './pod-usage.ts';
import { admitService } from './service-hook.ts';

export interface Call {
  session: Session;
  url: URL;
  request: IncomingMessage;
  response: ServerResponse;
}

/** What the agent answers itself, for the API server of a virtual cluster. */
export class AgentServices {
  private readonly usage: PodUsage;
  private readonly upstreams = new WeakMap<Connection['tls'], Upstream>();

  constructor(private readonly host: KubeClient) {
    this.usage = new PodUsage(host);
  }

  async hooks({ session, url, request, response }: Call): Promise<void> {
    if (url.pathname === GUARD_HOOK_PATH)
      return answerReview<KubeObject>(request, response, (review) => reviewObject(session, review));
    if (url.pathname === MIRROR_HOOK_PATH)
      return answerReview<KubeObject>(request, response, (review) => admitMirrorEdit(session, review));
    if (url.pathname !== SERVICE_HOOK_PATH) throw new KubeError(404, 'NotFound', 'There is no such hook');
    await answerReview<Service>(request, response, (review) => admitService(session, review));
  }

  async metrics({ session, url, response }: Call): Promise<void> {
    sendJson(response, 200, await serveMetrics(session, this.usage, url));
  }

  async kubelet({ session, url, request, response }: Call): Promise<void> {
    const path = superPathFor(session, url);
    const connection = await this.host.connection();
    const { tls, authorization } = connection;
    const upstream = this.upstreams.getOrInsertComputed(tls, () => new Upstream(connection));
    await upstream.forward(request, response, path, authorization ? { authorization } : {});
  }
}
