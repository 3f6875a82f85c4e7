import { adminConnection } from '#libs/control-plane/access';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { ClusterRecord } from '#libs/db/cluster-record';
import { KubeClient } from '#libs/kube/client';

/** Runs `work` as an administrator of a virtual cluster that is up. */
export async function withTenantClient<T>(
  directory: ClusterDirectory,
  record: ClusterRecord,
  work: (tenant: KubeClient) => Promise<T>,
): Promise<T> {
  if (!record.endpoint) throw new Error('The cluster is not up');
  const tenant = new KubeClient(await adminConnection(record.endpoint, directory.keysOf(record), 'vcm:manager'));
  return work(tenant).finally(() => tenant.close());
}
