import { snapshotPolicyOf, type ClusterRecord } from '#libs/domain/cluster';
import { stateOf } from '#libs/domain/lifecycle';
import type { SnapshotRecord } from '#libs/domain/snapshot';
import { describeError } from '#libs/runtime/errors';
import { requireStillOurs, type Context } from '../lifecycle/context.ts';

// Of those that are taken before an upgrade, and of those before a restore.
const SAFETY_SNAPSHOTS_KEPT = 3;

/** One that an operation uses stays, until the next is taken. */
async function prune(
  { database: { snapshots } }: Context,
  record: ClusterRecord,
  { reason }: SnapshotRecord,
): Promise<void> {
  if (reason === 'manual') return;
  const keep = reason === 'schedule' ? (snapshotPolicyOf(record)?.keep ?? Infinity) : SAFETY_SNAPSHOTS_KEPT;
  const like = await snapshots.ofCluster(record.id, reason);
  const surplus = [
    ...like.filter(({ state }) => state === 'Ready').slice(keep),
    ...like.filter(({ state }) => state === 'Failed').slice(1),
  ];
  await snapshots.requestDeletion(surplus.map(({ id }) => id));
}

async function write(context: Context, record: ClusterRecord, snapshot: SnapshotRecord): Promise<Error | undefined> {
  const { database, infrastructure, log } = context;
  const { id, reason } = snapshot;
  const isAsleep = stateOf(record) === 'Asleep';
  const begun = { ...snapshot, store: snapshot.store ?? infrastructure.snapshotStore };
  await database.snapshots.markBegun(id, begun.store);
  const outcome = await infrastructure
    .writeSnapshot(record, begun, { etcdAlone: isAsleep || reason === 'restore' })
    .catch((error: unknown) => error as Error);
  requireStillOurs(context);
  if (isAsleep) await infrastructure.stop(record.id);
  const cause = 'checksum' in outcome ? undefined : describeError(outcome);
  // Nobody waits for a scheduled snapshot, so its failure stays on the cluster until one succeeds.
  if (reason === 'schedule') await database.clusterStatus.markScheduledSnapshotEnded(record, cause);
  if ('checksum' in outcome) return database.snapshots.markReady(id, outcome).then(() => undefined);
  log.error({ cluster: record.id, snapshot: id, reason, cause }, 'A snapshot failed');
  context.onSnapshotFailure(reason);
  // What was written of it would keep a full store full. The sweep tries again.
  await infrastructure.removeSnapshot(begun).catch(() => undefined);
  await database.snapshots.markFailed(id, describeError(outcome));
  return outcome;
}

/** Takes a snapshot that has a row, unless it is Ready, and records how that went. Resolves to the cause if it failed. */
export async function takeSnapshot(context: Context, record: ClusterRecord, id: string): Promise<Error | undefined> {
  const snapshot = await context.database.snapshots.find(id);
  if (!snapshot) return new Error('The snapshot has been deleted');
  const failure = snapshot.state === 'Ready' ? undefined : await write(context, record, snapshot);
  await prune(context, record, snapshot);
  return failure;
}
