import { clearRegistry, writeEntries } from '#libs/control-plane/etcd/contents';
import type { Entry } from '#libs/control-plane/etcd/messages';
import { compact, tendEtcd } from '#libs/control-plane/etcd/upkeep';
import type { ClusterRecord } from '#libs/domain/cluster';
import { AFRESH } from '#libs/domain/operation';
import { originIn } from '#libs/db/snapshots';
import { CLAIMS, PODS, SERVICES } from '#libs/kube/resources';
import { describeError } from '#libs/runtime/errors';
import { Damaged, decodeSnapshot } from '#libs/snapshot/format';
import { Restoration, type Present } from '#libs/snapshot/restoration';
import { ownerSelector } from '#libs/domain/ownership';
import { ownerOf, type Context } from '../lifecycle/context.ts';
import { stopPods } from '../infrastructure/stop-pods.ts';
import { NoEtcd, withEtcd } from '../infrastructure/launch.ts';
import { hasLostData } from '../snapshots/lost-data.ts';
import { fail, type StepWork } from './step.ts';
import { snapshotFor } from './upgrade.ts';

const ALONE = { alone: true };
const LOOK_AGAIN_MS = 500;

export const stop: StepWork = async ({ driver }, { id, conditions }, { discardData, isHalfLoaded }) => {
  if (conditions.SyncerReady?.reason !== 'Stopped') return undefined;
  if (discardData) await driver.destroy(id);
  return { next: discardData || isHalfLoaded ? 'StopPods' : 'SafetySnapshot' };
};

/** It is taken with the API server stopped, so it holds every write that was acknowledged. */
export const takeSafetySnapshot: StepWork = async (context, record, { id: safetySnapshot }) => {
  const failure = await snapshotFor(context, record, safetySnapshot, 'restore');
  if (failure) {
    const remedy = failure instanceof NoEtcd ? ' To restore without one, use "discardData".' : '';
    return fail(
      `Nothing was restored, since no safety snapshot could be taken: ${describeError(failure)}.${remedy}`,
      AFRESH,
    );
  }
  return {
    next: (await withEtcd(context, record, ALONE, (etcd) => hasLostData(context, record, etcd))) ? 'StopPods' : 'Load',
    operation: { safetySnapshot },
  };
};

/** A new etcd counts its revisions from the start, so the watches of a pod that ran on would stay silent for ever. */
export const stopPodsOfLostData: StepWork = async (context, record) =>
  (await stopPods(context, record)) ? { next: 'Load' } : context.revisit(record.id, LOOK_AGAIN_MS);

async function presentOf(context: Context, record: ClusterRecord): Promise<Present> {
  const options = { labelSelector: ownerSelector(ownerOf(context, record)) };
  const { host } = context;
  const [pods, services, claims] = await Promise.all([
    host.list(PODS, options),
    host.list(SERVICES, options),
    host.list(CLAIMS, options),
  ]);
  return { pods, services, claims };
}

/** The objects are written as new revisions, and the old ones compacted, so that every client has to list again. */
export const load: StepWork = async (context, record, { snapshot: id = '', safetySnapshot }) => {
  const { database, directory, stores, shares, signal } = context;
  const row = await database.prisma.snapshot.findUniqueOrThrow({ where: { id } });
  const restoration = new Restoration(await presentOf(context, record), row.clusterId !== record.id);
  const lines = (await stores.at(row.store ?? '')).read(id);
  const secretsKey = await withEtcd(context, record, ALONE, async (etcd, members, { etcdSize }) => {
    const write = (entries: Entry[]): Promise<void> => {
      signal.throwIfAborted();
      shares.requireLease();
      return writeEntries(etcd, entries);
    };
    shares.requireLease();
    await clearRegistry(etcd);
    await compact(etcd);
    await tendEtcd(members, etcdSize);
    const key = await decodeSnapshot(database.cipher, row, lines, (entries) =>
      write(entries.flatMap((entry) => restoration.restore(entry))),
    );
    await write(restoration.survivors());
    await write(restoration.identityEntries());
    return key;
  }).catch((error: unknown) => {
    if (error instanceof Damaged && safetySnapshot && safetySnapshot !== id) return error;
    throw error;
  });
  if (secretsKey instanceof Damaged) {
    return {
      next: 'Load',
      operation: {
        snapshot: safetySnapshot,
        failure: `The snapshot ${id} is damaged, so the restore is undone: ${secretsKey.message}`,
      },
    };
  }
  const { templateName: _same, ...origin } = originIn(row);
  const keys = database.cipher.encrypt(record.id, { ...directory.keysOf(record), secretsKey });
  return { next: 'Start', cluster: { ...origin, keys, podsStoppedAt: null, ...AFRESH } };
};
