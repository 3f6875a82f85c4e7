import type { Database } from './database.ts';
import { oneAtATime } from './one-at-a-time.ts';

/**
 * Keeps `entries` from other clusters for ten seconds, in which every worker's watch comes to show the Ingress that is
 * written under them. Resolves to false if another cluster has one of the `rivals`.
 */
export function claimHosts(
  database: Database,
  clusterId: string,
  entries: string[],
  rivals: string[],
): Promise<boolean> {
  return oneAtATime(database, 'ingress hosts', async (transaction) => {
    await transaction.$executeRaw`DELETE FROM "HostClaim" WHERE at < now() - interval '10 seconds'`;
    if ((await transaction.hostClaim.count({ where: { entry: { in: rivals }, clusterId: { not: clusterId } } })) > 0)
      return false;
    await transaction.$executeRaw`
      INSERT INTO "HostClaim" (entry, "clusterId") SELECT DISTINCT unnest(${entries}::text[]), ${clusterId}
      ON CONFLICT (entry, "clusterId") DO UPDATE SET at = now()`;
    return true;
  });
}
