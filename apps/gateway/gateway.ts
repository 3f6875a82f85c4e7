import type { IncomingMessage, ServerResponse } from 'node:http';
import { GROUPS } from '#libs/control-plane/access';
import { withoutBootstrapChecks } from '#libs/control-plane/health';
import type { Activity } from '#libs/db/activity';
import type { AuditTrail } from '#libs/db/audit-trail';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { AuditEntry } from '#libs/db/repositories/audit-events';
import type { CredentialRecord } from '#libs/db/repositories/credentials';
import type { ClusterRecord } from '#libs/domain/cluster';
import { KubeError } from '#libs/kube/kube-error';
import { isUpgrade } from '#libs/kube/proxy';
import { accountIn } from '#libs/pki/service-account-token';
import { RateLimiter } from '#libs/runtime/rate-limiter';
import type { Credentials } from './credentials.ts';
import { impersonation, isChange, isSession, requireWithinRole } from './restrictions.ts';
import type { Upstreams } from './upstreams.ts';

const CLUSTER_PATH = /^\/clusters\/([^/?]+)\/?(.*)$/s;

const unauthorized = (message: string): KubeError => new KubeError(401, 'Unauthorized', message);

/** Node writes a header as Latin-1, and the API server reads it as UTF-8. */
const asHeader = (text: string): string => Buffer.from(text).toString('latin1');

/** Some clients drop the path of a kubeconfig's server. Our token names its cluster anyway. */
function route(url: string, credential: CredentialRecord | undefined): { clusterId: string; path: string } {
  const [, named, rest] = CLUSTER_PATH.exec(url) ?? [];
  const clusterId = named ?? credential?.clusterId;
  if (!clusterId || !url.startsWith('/')) throw new KubeError(404, 'NotFound', 'Clusters are at /clusters/<id>.');
  if (credential && credential.clusterId !== clusterId) throw unauthorized('This kubeconfig is for another cluster.');
  return { clusterId, path: named ? `/${rest}` : url };
}

/** Authenticates a request, and passes it to its cluster's API server. */
export class Gateway {
  private readonly calls = new RateLimiter({ perSecond: 1000, burst: 5000 });

  constructor(
    private readonly directory: ClusterDirectory,
    private readonly audit: AuditTrail,
    private readonly activity: Activity,
    private readonly credentials: Credentials,
    private readonly upstreams: Upstreams,
  ) {}

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { authorization = '' } = request.headers;
    const token = /^bearer +(\S+)$/i.exec(authorization)?.[1];
    if (!token) throw unauthorized('The gateway needs a bearer token, such as the one in a kubeconfig from vcm.');
    const credential = await this.credentials.authenticate(token, request.socket);
    const { clusterId, path } = route(request.url ?? '', credential);
    const cluster = this.directory.get(clusterId) ?? (credential && (await this.newCluster(clusterId)));
    if (!cluster) throw new KubeError(404, 'NotFound', 'There is no such cluster.');
    const actor = credential?.username.replace(/^vcm:/, '') ?? (await this.accountOf(token, cluster));
    if (!this.calls.admits(`${clusterId} ${actor}`)) {
      throw new KubeError(429, 'TooManyRequests', `You may make ${this.calls.limit.perSecond} requests a second.`);
    }
    if (!request.socket.destroyed)
      (isUpgrade(request) ? request.socket : response).once('close', this.activity.begin(clusterId));
    const { remoteAddress: address = '' } = request.socket;
    let status = 0;
    try {
      if (credential) requireWithinRole(credential.role, request);
      const { trusted, plain } = await this.upstreams.of(clusterId);
      const [upstream, identity] = credential
        ? [trusted, { 'x-remote-user': asHeader(credential.username), 'x-remote-group': GROUPS[credential.role] }]
        : [plain, { authorization }];
      status = await upstream.forward(request, response, withoutBootstrapChecks(path), {
        ...impersonation(request),
        ...identity,
      });
    } catch (error) {
      if (error instanceof KubeError) status = error.status;
      throw error;
    } finally {
      if (isChange(request)) this.record(cluster, request, { actor, address, path, status });
    }
  }

  /** It may be newer than the notification of it. */
  private async newCluster(id: string): Promise<ClusterRecord | undefined> {
    await this.directory.refresh(id);
    return this.directory.get(id);
  }

  /** The cluster has the last word on a token that it issued, but a stranger's never gets that far. */
  private async accountOf(token: string, cluster: ClusterRecord): Promise<string> {
    const account = await accountIn(token, this.directory.keysOf(cluster).serviceAccounts);
    if (!account) throw unauthorized('Unauthorized');
    return account;
  }

  private record(
    { tenantId, tenant, name }: ClusterRecord,
    request: IncomingMessage,
    call: Pick<AuditEntry, 'actor' | 'address' | 'path' | 'status'>,
  ): void {
    const as = request.headers['impersonate-user'];
    const action = isSession(request) ? 'CONNECT' : (request.method ?? '');
    const detail = as && `as ${String(as)}`;
    this.audit.record({ ...call, source: 'gateway', tenantId, tenant: tenant?.name, cluster: name, action, detail });
  }
}
