import type { Connection } from '../postgres/connection.ts';

export class HostClaims {
  constructor(private readonly db: Connection) {}

  /**
   * Keeps `entries` from other clusters for ten seconds, in which every worker's watch comes to show the Ingress that is
   * written under them. Resolves to false if another cluster has one of the `rivals`. Claims must be made one at a time.
   */
  async claim(clusterId: string, entries: string[], rivals: string[]): Promise<boolean> {
    const { prisma } = this.db;
    await prisma.$executeRaw`DELETE FROM "HostClaim" WHERE at < now() - interval '10 seconds'`;
    if ((await prisma.hostClaim.count({ where: { entry: { in: rivals }, clusterId: { not: clusterId } } })) > 0)
      return false;
    await prisma.$executeRaw`
      INSERT INTO "HostClaim" (entry, "clusterId") SELECT DISTINCT unnest(${entries}::text[]), ${clusterId}
      ON CONFLICT (entry, "clusterId") DO UPDATE SET at = now()`;
    return true;
  }
}
