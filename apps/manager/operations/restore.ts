import type { ClusterRecord } from '#libs/domain/cluster';
import { hasSyncerStopped } from '#libs/domain/conditions';
import { describeError } from '#libs/runtime/errors';
import { Damaged } from '#libs/snapshot/format';
import type { Context } from '../lifecycle/context.ts';
import { NoEtcd } from '../lifecycle/infrastructure.ts';
import { takeSnapshot } from '../snapshots/take.ts';
import { done, failed, wait, type StepResult, type StepWork } from './step.ts';

const LOOK_AGAIN_MS = 500;

export const stop: StepWork = async ({ infrastructure }, { id, conditions }, { input }) => {
  if (!hasSyncerStopped(conditions)) return wait();
  if (input.discardData) await infrastructure.destroy(id);
  return done();
};

/** It is taken with the API server stopped, so it holds every write that was acknowledged. */
export const takeSafetySnapshot: StepWork = async (context, record, { id }) => {
  await context.database.snapshots.ensure(record, id, 'restore');
  const failure = await takeSnapshot(context, record, id);
  if (!failure)
    return done({ safetySnapshotId: id, progress: { hasLostData: await context.infrastructure.hasLostData(record) } });
  const remedy = failure instanceof NoEtcd ? ' To restore without one, use "discardData".' : '';
  const message = `Nothing was restored, since no safety snapshot could be taken: ${describeError(failure)}.${remedy}`;
  return failed(message, { cluster: { restart: 'all' } });
};

/** A new etcd counts its revisions from the start, so the watches of a pod that ran on would stay silent for ever. */
export const stopPods: StepWork = async ({ infrastructure }, record) =>
  (await infrastructure.stopPods(record)) ? done() : wait(LOOK_AGAIN_MS);

/** Resolves to why the snapshot can never be loaded, or to the result of having loaded it. */
async function loadFrom(context: Context, record: ClusterRecord, id: string | null): Promise<StepResult | string> {
  const { database, directory, infrastructure } = context;
  const snapshot = await database.snapshots.find(id ?? '');
  if (snapshot?.state !== 'Ready') return 'It has been deleted';
  try {
    const keys = { ...directory.keysOf(record), secretsKey: await infrastructure.loadSnapshot(record, snapshot) };
    const { templateName: _same, ...origin } = snapshot.origin;
    const cluster = { ...origin, keys, podsStoppedAt: null, restart: 'all' } as const;
    return done({ cluster, progress: { isHalfLoaded: false } });
  } catch (error) {
    if (error instanceof Damaged) return error.message;
    throw error;
  }
}

/** What etcd holds now is no cluster, and must never be served. */
async function giveUp({ infrastructure }: Context, { id }: ClusterRecord, message: string): Promise<StepResult> {
  await infrastructure.stop(id);
  const stopped = { status: false, reason: 'NoData', message } as const;
  return failed(message, { progress: { isHalfLoaded: true }, cluster: { stopped } });
}

export const load: StepWork = async (context, record, { snapshotId, safetySnapshotId }) => {
  const loaded = await loadFrom(context, record, snapshotId);
  if (typeof loaded !== 'string') return loaded;
  const fault = `The snapshot ${snapshotId} is damaged or missing`;
  if (!safetySnapshotId || safetySnapshotId === snapshotId) return giveUp(context, record, `${fault}: ${loaded}.`);
  return done({ progress: { failure: `${fault}, so the restore is undone: ${loaded}.` } });
};

export const rollBack: StepWork = async (context, record, { safetySnapshotId, progress }) => {
  const loaded = await loadFrom(context, record, safetySnapshotId);
  if (typeof loaded !== 'string') return loaded;
  const message = `${progress.failure} The safety snapshot ${safetySnapshotId} cannot be loaded either: ${loaded}.`;
  return giveUp(context, record, message);
};
