import type { Amounts } from '#libs/contract/budgets';
import { nowIn, type Connection } from '../postgres/connection.ts';

/** What changes too often for everyone who mirrors clusters to hear of it. Clusters that are gone are passed over. */
export class ClusterUse {
  constructor(private readonly db: Connection) {}

  async markActive(clusterIds: string[]): Promise<void> {
    await this.db.prisma.$executeRaw`
      INSERT INTO "ClusterUse" ("clusterId", "activeAt") SELECT id, ${nowIn(this.db)} FROM "Cluster" WHERE id = ANY(${clusterIds})
      ON CONFLICT ("clusterId") DO UPDATE SET "activeAt" = EXCLUDED."activeAt"`;
  }

  async lastActiveAt(clusterId: string): Promise<Date | undefined> {
    return (await this.db.prisma.clusterUse.findUnique({ where: { clusterId } }))?.activeAt ?? undefined;
  }

  async saveAmounts(byClusterId: Record<string, Amounts>): Promise<void> {
    await this.db.prisma.$executeRaw`
      INSERT INTO "ClusterUse" ("clusterId", "used")
      SELECT key, value FROM jsonb_each(${JSON.stringify(byClusterId)}::jsonb) JOIN "Cluster" ON id = key
      ON CONFLICT ("clusterId") DO UPDATE SET "used" = EXCLUDED."used"`;
  }
}
