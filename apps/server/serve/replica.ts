import { hostname } from 'node:os';
import { KubeClient } from '#libs/kube/client';
import type { ConnectionSource } from '#libs/kube/connection';
import { kubeconfigConnection } from '#libs/kube/kubeconfig-connection';
import type { ObjectRef } from '#libs/kube/objects';
import { LeasedShares } from '#libs/leases/leased-shares';
import { UserError } from '#libs/runtime/errors';
import { requireOwnClusters } from '../installation.ts';
import type { Common } from '../parts/common.ts';
import type { ServeOptions } from './command.ts';

/** One process of `vcm serve`. */
export interface Replica {
  options: ServeOptions;
  common: Common;
  cleanUp: AsyncDisposableStack;
}

export function gatewayUrlOf({ gatewayUrl }: ServeOptions): string {
  if (!gatewayUrl) throw new UserError('Give --gateway-url: the address at which kubectl reaches the gateway.');
  return gatewayUrl;
}

export const leaseOf = ({ options, common }: Replica, role: 'manager' | 'syncer'): ObjectRef => ({
  namespace: options.namespace,
  name: `vcm-${role}-${common.database.installation.id}`,
});

/** Connects to the super cluster, and prepares this replica's place among those of its role. */
export async function prepareToShare(
  replica: Replica,
  role: 'manager' | 'syncer',
  address?: string,
): Promise<{ superConnection: ConnectionSource; client: KubeClient; shares: LeasedShares }> {
  const { options, common, cleanUp } = replica;
  const connection = await kubeconfigConnection(options.superKubeconfig);
  const client = cleanUp.use(new KubeClient(connection));
  await requireOwnClusters(common.database, client, 'kubernetes');
  const name = `${hostname()}:${options.metricsPort}`;
  return {
    superConnection: connection,
    client,
    shares: new LeasedShares({ client, lease: leaseOf(replica, role), name, address, log: common.log }),
  };
}
