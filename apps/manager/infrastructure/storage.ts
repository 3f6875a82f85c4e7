import { formatBytes } from '#libs/contract/kube-quantity';
import type { ControlPlane } from '#libs/control-plane/driver';
import { tendEtcd } from '#libs/control-plane/etcd/upkeep';
import type { ClusterRecord } from '#libs/domain/cluster';
import { needsHeadroom } from '#libs/domain/conditions';
import { describeError } from '#libs/runtime/errors';
import type { Context } from './context.ts';

const TEND_EVERY_MS = 10_000;

const tendedAt = new WeakMap<ControlPlane, number>();

async function tend(context: Context, record: ClusterRecord, plane: ControlPlane): Promise<void> {
  const { clusterStatus } = context.database;
  const { etcdSize } = plane;
  await using connections = new AsyncDisposableStack();
  const members = (await plane.connectToEtcd()).map((member) => connections.use(member));
  const { bytes, isFull, isOverfull } = await tendEtcd(members, etcdSize);
  context.etcdFullness.set(record.id, bytes / etcdSize);
  const message = `Its etcd has reached ${formatBytes(etcdSize)}, and takes only reads and deletes. Delete some objects.`;
  // The reason Overfull restarts it with headroom, which it then keeps until there is room.
  const reason = isOverfull || needsHeadroom(record.conditions) ? 'Overfull' : 'Full';
  if (isFull) await clusterStatus.setCondition(record, 'StorageReady', { status: false, reason, message });
  else if (record.conditions.StorageReady)
    await clusterStatus.setCondition(record, 'StorageReady', { status: true, reason: 'HasRoom' });
}

/** Looks after a running cluster's etcd, and has the cluster looked at again, which also finds one that hangs. */
export async function tendStorage(context: Context, record: ClusterRecord, plane: ControlPlane): Promise<void> {
  const last = tendedAt.get(plane);
  const dueInMs = (last ?? Date.now()) + TEND_EVERY_MS - Date.now();
  if (last === undefined || dueInMs <= 0) tendedAt.set(plane, Date.now());
  context.revisit(record.id, dueInMs > 0 ? dueInMs : TEND_EVERY_MS);
  if (dueInMs > 0) return;
  await tend(context, record, plane).catch((error: unknown) =>
    context.log.info({ cluster: record.id, cause: describeError(error) }, 'Cannot look after an etcd'),
  );
}
