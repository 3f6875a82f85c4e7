import { stateOf } from '#libs/domain/lifecycle';
import { describeError } from '#libs/runtime/errors';
import { takeSnapshot } from '../snapshots/take.ts';
import { done, failed, wait, type StepWork } from './step.ts';

// A slot that comes free calls those who wait, but they may no longer want it.
const LOOK_AGAIN_MS = 30_000;

export const snapshot: StepWork = async (context, record, { id }) => {
  const needsSlot = stateOf(record) === 'Asleep';
  using slot = needsSlot ? context.snapshotSlots.take(record.id) : undefined;
  if (needsSlot && !slot) return wait(LOOK_AGAIN_MS);
  const failure = await takeSnapshot(context, record, id);
  return failure ? failed(describeError(failure)) : done();
};
