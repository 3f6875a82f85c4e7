import { adminConnection, connectionTo, GROUPS } from '#libs/control-plane/access';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { ClusterRecord } from '#libs/domain/cluster';
import { KubeClient } from '#libs/kube/client';
import type { Connection } from '#libs/kube/connection';
import { issueCertificate } from '#libs/pki/certificates';
import type { ClusterKeys } from '#libs/pki/cluster-keys';

type WithClient = <T>(
  directory: ClusterDirectory,
  record: ClusterRecord,
  work: (tenant: KubeClient) => Promise<T>,
) => Promise<T>;

const withClientOf =
  (connect: (server: string, keys: ClusterKeys) => Promise<Connection>): WithClient =>
  async (directory, record, work) => {
    if (!record.endpoint) throw new Error('The cluster is not up');
    const tenant = new KubeClient(await connect(record.endpoint, directory.keysOf(record)));
    return work(tenant).finally(() => tenant.close());
  };

/** Runs `work` as an administrator of a virtual cluster that is up. */
export const withTenantClient = withClientOf((server, keys) => adminConnection(server, keys, 'vcm:manager'));

/** The same in the group of the role view, so that the cluster's own RBAC decides what is read. */
export const withViewersClient = withClientOf(async (server, keys) =>
  connectionTo(server, keys, await issueCertificate(keys.ca, { commonName: 'vcm:viewer', organization: GROUPS.view })),
);
