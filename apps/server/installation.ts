import type { Database } from '#libs/db/database';
import type { KubeClient } from '#libs/kube/client';
import { NAMESPACES } from '#libs/kube/resources';
import { UserError } from '#libs/runtime/errors';
import { until } from '#libs/runtime/until';

// A database belongs with one super cluster and one driver, for as long as it has clusters.

/** For a change that no cluster would survive. Those in the pool are made anew. */
export async function requireNoClusters({ clusters, clusterCreation }: Database, otherwise: string): Promise<void> {
  if ((await clusters.count()) > 0) throw new UserError(otherwise);
  await clusterCreation.retireFromPool();
}

/** Service addresses, pods and volumes belong to one super cluster. */
export async function requireSameSuperCluster(database: Database, uid: string | null): Promise<void> {
  const { superUid } = await database.installationRow.read();
  if (superUid === uid) return;
  if (superUid) {
    await requireNoClusters(
      database,
      'The virtual clusters in this database run on another super cluster. Give the --super-kubeconfig that they were made with, if any, or a new --data-dir.',
    );
  }
  await database.installationRow.setSuperCluster(uid);
}

/** A control plane's data is in a directory or in a volume, and does not move. */
async function requireSameDriver(database: Database, wanted: string): Promise<void> {
  const { driver } = await database.installationRow.read();
  if (driver === wanted) return;
  await requireNoClusters(
    database,
    `The virtual clusters in this database are run by the ${driver} driver, not ${wanted}.`,
  );
  await database.installationRow.setDriver(wanted);
}

export async function requireOwnClusters(database: Database, host: KubeClient, driver: string): Promise<void> {
  const { metadata } = await until('the super cluster', () => host.get(NAMESPACES, { name: 'kube-system' }));
  await requireSameSuperCluster(database, metadata.uid ?? '');
  await requireSameDriver(database, driver);
}
