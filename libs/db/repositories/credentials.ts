import type { PageQuery, Role } from '#libs/contract/common';
import type { Credential, Prisma } from '../generated/client.ts';
import { nowIn, type Connection } from '../postgres/connection.ts';
import { pageBy } from '../postgres/paging.ts';

export type CredentialRecord = Credential;

/** Those of one user in a cluster, or without a name those of all. */
export interface Holder {
  clusterId: string;
  username?: string;
}

/** The tokens of kubeconfigs. One that has expired is never read. */
export class Credentials {
  constructor(private readonly db: Connection) {}

  /** Those with these ids, or all. */
  load(ids?: string[]): Promise<CredentialRecord[]> {
    return this.db.prisma.credential.findMany({ where: { id: ids && { in: ids }, ...this.valid() } });
  }

  page(holder: Holder, query: PageQuery): Promise<CredentialRecord[]> {
    return this.db.prisma.credential.findMany(pageBy('id', query, { ...holder, ...this.valid() }));
  }

  count(holder: Holder): Promise<number> {
    return this.db.prisma.credential.count({ where: { ...holder, ...this.valid() } });
  }

  /** Also removes those of its cluster that have expired. */
  async add(data: Prisma.CredentialCreateManyInput): Promise<void> {
    const { credential } = this.db.prisma;
    await credential.deleteMany({ where: { clusterId: data.clusterId, expiresAt: { lt: nowIn(this.db) } } });
    await credential.createMany({ data });
  }

  /** Resolves to whether it existed. */
  async revoke(holder: Holder, id: string): Promise<boolean> {
    return (await this.db.prisma.credential.deleteMany({ where: { ...holder, id } })).count > 0;
  }

  async revokeOtherRoles(holder: Required<Holder>, role: Role): Promise<void> {
    await this.db.prisma.credential.deleteMany({ where: { ...holder, role: { not: role } } });
  }

  private valid(): Prisma.CredentialWhereInput {
    return { expiresAt: { gt: nowIn(this.db) } };
  }
}
