import { describeError } from '#libs/runtime/errors';
import { takeSnapshot } from '../snapshots/take.ts';
import { comeUp } from './come-up.ts';
import { done, failed, type StepWork } from './step.ts';

// The controllers start after the API server is ready, and may end at once.
const STAYS_UP_MS = 1000;

/** The snapshot has the id of its operation, so a step that is repeated finds it. */
export const snapshotFirst: StepWork = async (context, record, { id, input }) => {
  const { database, infrastructure } = context;
  let failure: unknown = await infrastructure.prepare(input.target ?? record).catch((error: unknown) => error);
  if (!failure) {
    await database.snapshots.ensure(record, id, 'upgrade');
    failure = await takeSnapshot(context, record, id);
  }
  return failure ? failed(`The upgrade was not begun: ${describeError(failure)}`) : done({ safetySnapshotId: id });
};

export const upgrade: StepWork = async (context, _record, operation) => {
  const { target } = operation.input;
  let { fault } = await comeUp(context, operation);
  if (!fault) {
    await context.clock.sleep(STAYS_UP_MS, { signal: context.signal });
    ({ fault } = await comeUp(context, operation));
  }
  if (!fault) return done({ cluster: { ...target, restart: 'syncer' } });
  const failure = `${target?.release} did not come up, so the upgrade is undone: ${describeError(fault)}`;
  return done({ progress: { failure } });
};

/**
 * The old release gets the data as it is. If that does not come up either, the cause may be a node or a disk, and only
 * the cluster's owner can decide to give up the writes since the snapshot.
 */
export const rollBack: StepWork = async (context, _record, operation) => {
  const { record, fault } = await comeUp(context, operation);
  if (record.conditions.ControlPlaneReady?.status) return done();
  return failed(
    `${operation.progress.failure}. ${record.release} has not come up yet either, and is being retried: ${describeError(fault)}. ` +
      `The data is untouched. To go back to before the upgrade, restore the snapshot ${operation.safetySnapshotId}.`,
  );
};
