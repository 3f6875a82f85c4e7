import { Injectable } from '@nestjs/common';
import type { Page, PageQuery } from '#libs/contract/common';
import type { CreateKubeconfig, Credential } from '#libs/contract/kubeconfigs';
import { Database } from '#libs/db/database';
import type { CredentialRecord, Holder } from '#libs/db/repositories/credentials';
import type { ClusterRecord } from '#libs/domain/cluster';
import { requireAccepted } from '#libs/domain/lifecycle';
import { newToken } from '#libs/domain/tokens';
import { renderKubeconfig } from '#libs/pki/kubeconfig';
import { covers, type Grant } from '../auth/access.ts';
import { toPage } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';
import { serverOf, Settings } from '../settings.ts';

const MOST_KUBECONFIGS = 1000;

function show({ id, role, username, createdAt, expiresAt }: CredentialRecord): Credential {
  return { id, role, username, createdAt: createdAt.toISOString(), expiresAt: expiresAt.toISOString() };
}

export const usernameOf = ({ principal }: Pick<Grant, 'principal'>): string => `vcm:${principal.name}`;

/** A tenant's admin manages all kubeconfigs of a cluster, and everyone else their own. */
function managedBy(grant: Grant, { id }: ClusterRecord): Holder {
  return { clusterId: id, username: grant.role === 'admin' ? undefined : usernameOf(grant) };
}

@Injectable()
export class KubeconfigsService {
  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
  ) {}

  async issue(grant: Grant, cluster: ClusterRecord, request: CreateKubeconfig): Promise<{ id: string; text: string }> {
    const { role = grant.role, ttl } = request;
    if (!covers(grant.role, role)) throw Problem.inField(403, 'role', `Ask for none above your own, ${grant.role}.`);
    requireAccepted(cluster, 'kubeconfig');
    const { installation } = this.database;
    const { id, token, hash } = newToken('vcm');
    const { apiKeyId, memberId, endsAt } = grant;
    const expiresAt = new Date(Math.min(Date.now() + ttl * 1000, endsAt?.getTime() ?? Infinity));
    const clusterId = cluster.id;
    const username = usernameOf(grant);
    await this.database.oneAtATime(`kubeconfigs ${clusterId}`, async ({ credentials }) => {
      if ((await credentials.count({ clusterId, username })) >= MOST_KUBECONFIGS) {
        throw new Problem(
          403,
          `You may hold ${MOST_KUBECONFIGS} kubeconfigs of a cluster. Revoke some, or use a shorter ttl.`,
        );
      }
      await credentials.add({ id, clusterId, hash, role, username, expiresAt, apiKeyId, memberId });
    });
    const text = renderKubeconfig({
      name: `${grant.tenant.name}/${cluster.name}`,
      server: serverOf(this.settings, cluster.id),
      ca: installation.keys.gatewayCa.cert,
      user: { token },
    });
    return { id, text };
  }

  async list(grant: Grant, cluster: ClusterRecord, query: PageQuery): Promise<Page<Credential>> {
    const rows = await this.database.credentials.page(managedBy(grant, cluster), query);
    return toPage(rows.map(show), query, ({ id }) => id);
  }

  async revoke(grant: Grant, cluster: ClusterRecord, id: string): Promise<void> {
    if (!(await this.database.credentials.revoke(managedBy(grant, cluster), id)))
      throw new Problem(404, `You manage no kubeconfig of this cluster with the id "${id}".`);
  }
}
