import type { ClusterSpec, ControlPlane } from '#libs/control-plane/driver';
import type { EtcdClient } from '#libs/control-plane/etcd/client';
import { readKey } from '#libs/control-plane/etcd/contents';
import { exclusiveOperationOf, type ClusterRecord } from '#libs/domain/cluster';
import { needsHeadroom } from '#libs/domain/conditions';
import { withLifetime } from '#libs/pki/rotation';
import { until } from '#libs/runtime/until';
import { NoEtcd } from '../lifecycle/infrastructure.ts';
import type { Context } from './context.ts';
import { ensureNetwork } from './system-namespace.ts';

const ETCD_PATIENCE_MS = 60_000;
const LONGEST_TURN_MS = 15_000;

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
  if (!record.network) await database.clusterStatus.markAllocated(record, network);
  const operation = exclusiveOperationOf(record);
  const { release, source } = (operation?.step === 'Upgrade' && operation.input.target) || record;
  const keys = await withLifetime(directory.keysOf(record), certificateMs);
  const { serviceCidr, apiIp } = network;
  const hasHeadroom = needsHeadroom(conditions);
  return driver.run({ id, release, source, keys, highAvailability, serviceCidr, apiIp, hasHeadroom, ...mode });
}

/** Runs `start` within the limit on starts, unless the cluster is running. One that hangs gives up its place. */
export async function inTurn<T>(
  { driver, starts, clock, signal }: Context,
  id: string,
  start: () => Promise<T>,
): Promise<T> {
  if (driver.isRunning(id)) return start();
  const { started } = await starts(async () => {
    signal.throwIfAborted();
    const started = start();
    await Promise.race([started, clock.sleep(LONGEST_TURN_MS, { ref: false })]);
    return { started };
  });
  return started;
}

/** Runs `work` on a member of the cluster's etcd that has a quorum. With `etcdAlone`, the API servers are stopped first. */
export async function withEtcd<T>(
  context: Context,
  record: ClusterRecord,
  { etcdAlone }: { etcdAlone: boolean },
  work: (etcd: EtcdClient, all: EtcdClient[], plane: ControlPlane) => Promise<T>,
): Promise<T> {
  const { signal } = context;
  await using connections = new AsyncDisposableStack();
  const { etcd, members, plane } = await inTurn(context, record.id, async () => {
    const plane = await launch(context, record, etcdAlone ? { storageOnly: true } : undefined);
    const members = (await plane.connectToEtcd()).map((member) => connections.use(member));
    const answering = async (): Promise<EtcdClient> => {
      if (etcdAlone) await plane.requireReady();
      return Promise.any(members.map((member) => readKey(member, '/').then(() => member)));
    };
    const patience = { timeoutMs: ETCD_PATIENCE_MS, intervalMs: 25, signal };
    const etcd = await until('its etcd', answering, patience).catch((cause: unknown) => {
      signal.throwIfAborted();
      throw new NoEtcd("The cluster's etcd does not answer", { cause: (cause as Error).cause });
    });
    return { etcd, members, plane };
  });
  return await work(etcd, members, plane);
}
