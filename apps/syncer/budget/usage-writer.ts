import type { Amounts } from '#libs/contract/budgets';
import { BatchedWriter } from '#libs/db/postgres/batched-writer';
import type { Database } from '#libs/db/database';
import type { Logger } from '#libs/runtime/logger';

/** Records what each cluster uses, for the REST API. Its items are the ids of clusters. */
export function usageWriter(
  { prisma }: Database,
  usedBy: (clusterId: string) => Amounts,
  log: Logger,
): BatchedWriter<string> {
  const write = (ids: string[]): Promise<unknown> => {
    const byId = JSON.stringify(Object.fromEntries(ids.map((id) => [id, usedBy(id)])));
    return prisma.$executeRaw`
      INSERT INTO "ClusterUse" ("clusterId", "used")
      SELECT key, value FROM jsonb_each(${byId}::jsonb) JOIN "Cluster" ON id = key
      ON CONFLICT ("clusterId") DO UPDATE SET "used" = EXCLUDED."used"`;
  };
  return new BatchedWriter({ what: 'figures of use', pauseMs: 1000, write }, log);
}
