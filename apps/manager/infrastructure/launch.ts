import type { ClusterSpec, ControlPlane } from '#libs/control-plane/driver';
import type { EtcdClient } from '#libs/control-plane/etcd/client';
import { readKey } from '#libs/control-plane/etcd/contents';
import type { ClusterRecord } from '#libs/domain/cluster';
import { runningOperation } from '#libs/domain/operation';
import { withLifetime } from '#libs/pki/rotation';
import { until } from '#libs/runtime/until';
import type { Context } from '../lifecycle/context.ts';
import { ensureNetwork } from './system-namespace.ts';

const ETCD_PATIENCE_MS = 60_000;

/** Has the driver run the cluster as its record says. It does not wait for that. */
export async function launch(
  context: Context,
  record: ClusterRecord,
  mode?: Pick<ClusterSpec, 'storageOnly'>,
): Promise<ControlPlane> {
  const { database, directory, driver, certificateMs } = context;
  const { id, highAvailability, conditions } = record;
  const network = await ensureNetwork(context, record).catch((error: unknown) => {
    throw new Error('The super cluster did not allocate its addresses', { cause: error });
  });
  if (!record.network) await database.prisma.cluster.update({ where: { id }, data: { network } });
  const operation = runningOperation(record);
  const { release, source } = (operation?.step === 'Upgrade' && operation.target) || record;
  const keys = await withLifetime(directory.keysOf(record), certificateMs);
  const { serviceCidr, apiIp } = network;
  const hasHeadroom = conditions.StorageReady?.reason === 'Overfull';
  return driver.run({ id, release, source, keys, highAvailability, serviceCidr, apiIp, hasHeadroom, ...mode });
}

/** Its etcd does not come up. */
export class NoEtcd extends Error {}

/** Runs `work` on a member of the cluster's etcd that has a quorum. With `alone`, the API servers are stopped first. */
export async function withEtcd<T>(
  context: Context,
  record: ClusterRecord,
  { alone }: { alone: boolean },
  work: (etcd: EtcdClient, all: EtcdClient[], plane: ControlPlane) => Promise<T>,
): Promise<T> {
  const plane = await launch(context, record, alone ? { storageOnly: true } : undefined);
  await using connections = new AsyncDisposableStack();
  const members = (await plane.connectToEtcd()).map((member) => connections.use(member));
  const answering = async (): Promise<EtcdClient> => {
    if (alone) await plane.requireReady();
    return Promise.any(members.map((member) => readKey(member, '/').then(() => member)));
  };
  const etcd = await until('its etcd', answering, {
    timeoutMs: ETCD_PATIENCE_MS,
    intervalMs: 25,
    signal: context.signal,
  }).catch((cause: unknown) => {
    context.signal.throwIfAborted();
    throw new NoEtcd("The cluster's etcd does not answer", { cause: (cause as Error).cause });
  });
  return await work(etcd, members, plane);
}
