import { Injectable } from '@nestjs/common';
import type { Page, PageQuery } from '#libs/contract/common';
import type { CreateKubeconfig, Credential } from '#libs/contract/kubeconfigs';
import type { ClusterRecord } from '#libs/domain/cluster';
import { Database } from '#libs/db/database';
import type { Credential as CredentialRow } from '#libs/db/generated/client';
import { oneAtATime } from '#libs/db/one-at-a-time';
import { newToken } from '#libs/domain/tokens';
import { renderKubeconfig } from '#libs/pki/kubeconfig';
import { covers, type Grant } from '../auth/access.ts';
import { requireAlive } from '../clusters/rules.ts';
import { pageBy, toPage } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';
import { serverOf, Settings } from '../settings.ts';

const MOST_KUBECONFIGS = 1000;

function show({ id, role, username, createdAt, expiresAt }: CredentialRow): Credential {
  return { id, role, username, createdAt: createdAt.toISOString(), expiresAt: expiresAt.toISOString() };
}

const usernameOf = ({ principal }: Grant): string => `vcm:${principal.name}`;

/** A tenant's admin manages all kubeconfigs of a cluster, and everyone else their own. */
function managedBy(grant: Grant, { id }: ClusterRecord): { clusterId: string; username?: string } {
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
    requireAlive(cluster);
    const { installation } = this.database;
    const { id, token, hash } = newToken('vcm');
    const { apiKeyId, memberId, endsAt } = grant;
    const expiresAt = new Date(Math.min(Date.now() + ttl * 1000, endsAt?.getTime() ?? Infinity));
    const clusterId = cluster.id;
    const username = usernameOf(grant);
    await oneAtATime(this.database, `kubeconfigs ${clusterId}`, async ({ credential }) => {
      await credential.deleteMany({ where: { clusterId, expiresAt: { lt: new Date() } } });
      if ((await credential.count({ where: { clusterId, username } })) >= MOST_KUBECONFIGS) {
        throw new Problem(
          403,
          `You may hold ${MOST_KUBECONFIGS} kubeconfigs of a cluster. Revoke some, or use a shorter ttl.`,
        );
      }
      await credential.create({ data: { id, clusterId, hash, role, username, expiresAt, apiKeyId, memberId } });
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
    const where = { ...managedBy(grant, cluster), expiresAt: { gt: new Date() } };
    const rows = await this.database.prisma.credential.findMany(pageBy('id', query, where));
    return toPage(rows.map(show), query, ({ id }) => id);
  }

  async revoke(grant: Grant, cluster: ClusterRecord, id: string): Promise<void> {
    const { count } = await this.database.prisma.credential.deleteMany({ where: { ...managedBy(grant, cluster), id } });
    if (count === 0) throw new Problem(404, `You manage no kubeconfig of this cluster with the id "${id}".`);
  }
}
