import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { ClusterRecord, SleepOrder } from '#libs/domain/cluster';
import { isSyncerWaiting } from '#libs/domain/conditions';
import { canTakeRequests } from '#libs/domain/lifecycle';
import type { KubeClient } from '#libs/kube/client';
import { keyOf, type Pod } from '#libs/kube/objects';
import { CRON_JOBS, PODS } from '#libs/kube/resources';
import { withTenantClient } from './client.ts';

const NOT_ENDED = 'status.phase!=Succeeded,status.phase!=Failed';
const MOST_NAMED = 5;

const isBare = ({ metadata }: Pod): boolean =>
  !metadata.deletionTimestamp && !metadata.ownerReferences?.some(({ controller }) => controller);

async function obstacleIn(tenant: KubeClient, { stopWorkloads }: SleepOrder): Promise<string | undefined> {
  for await (const { items } of tenant.pages(PODS, { fieldSelector: NOT_ENDED })) {
    if (!stopWorkloads && items.length > 0) return 'It has pods.';
    const bare = items.filter(isBare).map(({ metadata }) => keyOf(metadata));
    if (bare.length === 0) continue;
    const names = bare.slice(0, MOST_NAMED).join(', ') + (bare.length > MOST_NAMED ? ' and more' : '');
    return `Sleep would lose pods that no controller owns: ${names}. Delete them, or use "force".`;
  }
  return !stopWorkloads && (await tenant.list(CRON_JOBS)).length > 0 ? 'It has CronJobs.' : undefined;
}

/** What would be missed or lost by this kind of sleep, in words for the tenant. A cluster that is not up is not asked. */
export async function obstacleToSleep(
  directory: ClusterDirectory,
  record: ClusterRecord,
  order: SleepOrder,
): Promise<string | undefined> {
  if (order.stopWorkloads && order.force) return undefined;
  // Its etcd may have lost the record of pods that still run.
  if (isSyncerWaiting(record.conditions))
    return 'It is not being synced, so what sleep would lose is unknown. Use "force".';
  if (!canTakeRequests(record)) return undefined;
  return withTenantClient(directory, record, (tenant) => obstacleIn(tenant, order));
}
