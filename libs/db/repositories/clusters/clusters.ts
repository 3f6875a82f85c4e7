import type { Amounts } from '#libs/contract/budgets';
import type { PageQuery } from '#libs/contract/common';
import type { ClusterRecord, ClusterSummary } from '#libs/domain/cluster';
import { Prisma } from '../../generated/client.ts';
import type { Connection } from '../../postgres/connection.ts';
import { readClusters } from './read.ts';

export type UseAndQuota = Pick<ClusterSummary, 'name' | 'quota' | 'template'> & { use: { used: Amounts } | null };

/** Reads clusters. The other files of this folder are all that write them. */
export class Clusters {
  constructor(private readonly db: Connection) {}

  /** Those with these ids, or all. */
  load(ids?: string[]): Promise<ClusterRecord[]> {
    return readClusters(this.db.prisma, ids ? Prisma.sql`WHERE c.id = ANY(${ids})` : Prisma.empty);
  }

  async find(tenantId: string, name: string): Promise<ClusterRecord | undefined> {
    return (await readClusters(this.db.prisma, Prisma.sql`WHERE c."tenantId" = ${tenantId} AND c.name = ${name}`))[0];
  }

  pageByName(tenantId: string, { limit, after = '' }: PageQuery): Promise<ClusterSummary[]> {
    const page = Prisma.sql`WHERE c."tenantId" = ${tenantId} AND c.name > ${after} ORDER BY c.name LIMIT ${limit + 1}`;
    return readClusters(this.db.prisma, page, { withKeys: false });
  }

  /** Of these tenants, or of all. */
  pageById(tenantIds: string[] | undefined, { limit, after = '' }: PageQuery): Promise<ClusterSummary[]> {
    const whose = tenantIds ? Prisma.sql`= ANY(${tenantIds})` : Prisma.sql`IS NOT NULL`;
    const page = Prisma.sql`WHERE c."tenantId" ${whose} AND c.id > ${after} ORDER BY c.id LIMIT ${limit + 1}`;
    return readClusters(this.db.prisma, page, { withKeys: false });
  }

  /** Of one tenant, or of all. The pool is left out. */
  count(tenantId?: string): Promise<number> {
    return this.db.prisma.cluster.count({ where: { tenantId: tenantId ?? { not: null } } });
  }

  countDedicated(templateName: string): Promise<number> {
    return this.db.prisma.cluster.count({ where: { templateName, nodeView: 'dedicated', deletedAt: null } });
  }

  /** Those that run the version, or are being upgraded to it. */
  countUsing(versionName: string): Promise<number> {
    const isUpgrade = { state: 'Running', input: { path: ['target', 'versionName'], equals: versionName } };
    return this.db.prisma.cluster.count({ where: { OR: [{ versionName }, { operations: { some: isUpgrade } }] } });
  }

  /** The tenant of the oldest cluster. */
  async firstTenantId(): Promise<string | undefined> {
    const first = await this.db.prisma.cluster.findFirst({
      where: { tenantId: { not: null } },
      orderBy: { createdAt: 'asc' },
      select: { tenantId: true },
    });
    return first?.tenantId ?? undefined;
  }

  async useOf(tenantId: string): Promise<UseAndQuota[]> {
    const rows = await this.db.prisma.cluster.findMany({
      where: { tenantId },
      select: { name: true, quota: true, template: { select: { spec: true } }, use: { select: { used: true } } },
      orderBy: { name: 'asc' },
    });
    return rows as UseAndQuota[];
  }
}
