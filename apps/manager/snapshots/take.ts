import { readRegistry } from '#libs/control-plane/etcd/contents';
import { isAsleep, snapshotPolicyOf, type ClusterRecord } from '#libs/domain/cluster';
import { Prisma, type Snapshot } from '#libs/db/generated/client';
import { storable } from '#libs/db/postgres/storable';
import { describeError } from '#libs/runtime/errors';
import { encodeSnapshot } from '#libs/snapshot/format';
import type { Context } from '../lifecycle/context.ts';
import { withEtcd } from '../infrastructure/launch.ts';
import { hasLostData } from './lost-data.ts';

// Of those that are taken before an upgrade, and of those before a restore.
const SAFETY_SNAPSHOTS_KEPT = 3;

async function applyRetention({ database }: Context, record: ClusterRecord, { reason }: Snapshot): Promise<void> {
  if (reason === 'manual') return;
  const { snapshot } = database.prisma;
  const keep = reason === 'schedule' ? (snapshotPolicyOf(record)?.keep ?? Infinity) : SAFETY_SNAPSHOTS_KEPT;
  const like = await snapshot.findMany({ where: { clusterId: record.id, reason }, orderBy: { createdAt: 'desc' } });
  const surplus = [
    ...like.filter(({ state }) => state === 'Ready').slice(keep),
    ...like.filter(({ state }) => state === 'Failed').slice(1),
  ];
  await snapshot.updateMany({ where: { id: { in: surplus.map(({ id }) => id) } }, data: { state: 'Deleting' } });
}

/** Nobody waits for a scheduled snapshot, so its failure stays on the cluster until one succeeds. */
async function report(
  { database, metrics, log }: Context,
  record: ClusterRecord,
  { id, reason }: Snapshot,
  cause: string | undefined,
): Promise<void> {
  if (cause) {
    log.error({ cluster: record.id, snapshot: id, reason, cause }, 'A snapshot failed');
    metrics.snapshotFailures.inc({ reason });
  }
  if (reason !== 'schedule' || !(cause ?? record.snapshotFailure)) return;
  const since = record.snapshotFailure?.since ?? new Date().toISOString();
  const condition = {
    status: false,
    reason: 'ScheduleFailing',
    message: `Its last scheduled snapshot failed: ${cause}`,
    since,
  };
  await database.prisma.cluster.updateMany({
    where: { id: record.id },
    data: { snapshotFailure: cause ? condition : Prisma.DbNull },
  });
}

/** Takes a snapshot that is Pending, and records how that went. Resolves to the cause if it failed. */
export async function takeSnapshot(
  context: Context,
  record: ClusterRecord,
  row: Snapshot,
  { alone } = { alone: false },
): Promise<unknown> {
  const { database, directory, driver, stores, shares, signal } = context;
  const { snapshot } = database.prisma;
  const summary = { checksum: '', bytes: 0, objects: 0 };
  const store = row.store ?? stores.current;
  await snapshot.update({ where: { id: row.id }, data: { store } });
  const failure = await withEtcd(context, record, { alone: alone || isAsleep(record) }, async (etcd) => {
    // It would push a good one out.
    if (row.reason === 'schedule' && (await hasLostData(context, record, etcd)))
      throw new Error('Its etcd has lost its data');
    const content = { secretsKey: directory.keysOf(record).secretsKey, pages: readRegistry(etcd) };
    await (await stores.at(store)).write(row.id, encodeSnapshot(database.cipher, row.id, content, summary));
  }).catch((error: unknown) => error);
  signal.throwIfAborted();
  shares.requireLease();
  if (isAsleep(record)) await driver.stop(record.id);
  const message = failure ? storable(describeError(failure), 1000) : undefined;
  // What was written of it would keep a full store full. The sweep tries again.
  if (message) await (await stores.at(store)).remove(row.id).catch(() => undefined);
  await report(context, record, row, message);
  await snapshot.update({
    where: { id: row.id },
    data: message ? { state: 'Failed', message } : { state: 'Ready', ...summary },
  });
  await applyRetention(context, record, row);
  return failure;
}

export async function takePendingSnapshots(context: Context, record: ClusterRecord): Promise<void> {
  const { pendingSnapshots } = context;
  for (const { id } of pendingSnapshots
    .all()
    .filter(({ clusterId }) => clusterId === record.id)
    .toArray()) {
    await pendingSnapshots.refresh(id);
    const row = pendingSnapshots.get(id);
    if (row) await takeSnapshot(context, record, row);
  }
}
