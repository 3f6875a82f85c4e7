import type { Amounts } from '#libs/contract/budgets';
import type { Database } from '#libs/db/database';
import { BatchedWriter } from '#libs/db/postgres/batched-writer';
import type { Logger } from '#libs/runtime/logger';

/** Records what each cluster uses, for the REST API. Its items are the ids of clusters. */
export function usageWriter(
  { clusterUse }: Database,
  usedBy: (clusterId: string) => Amounts,
  log: Logger,
): BatchedWriter<string> {
  const write = (ids: string[]): Promise<unknown> =>
    clusterUse.saveAmounts(Object.fromEntries(ids.map((id) => [id, usedBy(id)])));
  return new BatchedWriter({ what: 'figures of use', pauseMs: 1000, write }, log);
}
