import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { MASTERS } from '#libs/control-plane/access';
import type { Credential, Role } from '#libs/db/generated/client';
import { KubeError } from '#libs/kube/kube-error';
import type { Credentials } from './credentials.ts';
import type { Upstreams } from './upstreams.ts';

const CLUSTER_PATH = /^\/clusters\/([^/?]+)\/?(.*)$/s;
const GROUPS: Record<Role, string> = { admin: MASTERS, edit: 'vcm:edit', view: 'vcm:view' };

const unauthorized = (message: string): KubeError => new KubeError(401, 'Unauthorized', message);

/** Some clients drop the path of a kubeconfig's server. Our token names its cluster anyway. */
function route(url: string, credential: Credential | undefined): { clusterId: string; path: string } {
  const [, named, rest] = CLUSTER_PATH.exec(url) ?? [];
  const clusterId = named ?? credential?.clusterId;
  if (!clusterId || !url.startsWith('/')) throw new KubeError(404, 'NotFound', 'Clusters are at /clusters/<id>.');
  if (credential && credential.clusterId !== clusterId) throw unauthorized('This kubeconfig is for another cluster.');
  return { clusterId, path: named ? `/${rest}` : url };
}

/** The API server decides whether the user may impersonate. */
function impersonation({ headersDistinct }: IncomingMessage): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headersDistinct).filter(([name]) => name.startsWith('impersonate-')));
}

/** Authenticates a request, and passes it to its cluster's API server. */
export class Gateway {
  constructor(
    private readonly credentials: Credentials,
    private readonly upstreams: Upstreams,
  ) {}

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { authorization = '' } = request.headers;
    const token = /^bearer +(\S+)$/i.exec(authorization)?.[1];
    if (!token) throw unauthorized('The gateway needs a bearer token, such as the one in a kubeconfig from vcm.');
    const credential = await this.credentials.authenticate(token, request.socket);
    const { clusterId, path } = route(request.url ?? '', credential);
    const { trusted, plain } = await this.upstreams.of(clusterId);
    // A token that the virtual cluster issued is for it to judge.
    const [upstream, identity] = credential
      ? [trusted, { 'x-remote-user': credential.username, 'x-remote-group': GROUPS[credential.role] }]
      : [plain, { authorization }];
    await upstream.forward(request, response, path, { ...impersonation(request), ...identity });
  }
}
