import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterRecord } from '#libs/domain/cluster';
import type { SnapshotReason } from '#libs/db/generated/client';
import { newSnapshot } from '#libs/db/snapshots';
import { describeError } from '#libs/runtime/errors';
import type { Context } from '../lifecycle/context.ts';
import { takeSnapshot } from '../snapshots/take.ts';
import { comeUp } from './start.ts';
import { fail, resync, type StepWork } from './step.ts';

// The controllers start after the API server is ready, and may end at once.
const STAYS_UP_MS = 1000;

/** The snapshot has the id of its operation, so a step that is repeated finds it. Resolves to the cause if it failed. */
export async function snapshotFor(
  context: Context,
  record: ClusterRecord,
  id: string,
  reason: SnapshotReason,
): Promise<unknown> {
  const { snapshot } = context.database.prisma;
  await snapshot.createMany({ data: newSnapshot(record, reason, id), skipDuplicates: true });
  const row = await snapshot.findUniqueOrThrow({ where: { id } });
  return row.state === 'Ready' ? undefined : takeSnapshot(context, record, row, { alone: reason === 'restore' });
}

export const snapshotFirst: StepWork = async (context, record, { id, target }) => {
  const failure =
    (await context.driver.prepare(target ?? record).catch((error: unknown) => error)) ??
    (await snapshotFor(context, record, id, 'upgrade'));
  if (failure) return fail(`The upgrade was not begun: ${describeError(failure)}`);
  return { next: 'Upgrade', operation: { safetySnapshot: id } };
};

export const upgrade: StepWork = async (context, record, { target }) => {
  const attempt = (): Promise<Error | undefined> => comeUp(context, record.id);
  const fault = (await attempt()) ?? (await sleep(STAYS_UP_MS, undefined, { signal: context.signal }).then(attempt));
  if (fault)
    return {
      next: 'RollBack',
      operation: { failure: `${target?.release} did not come up, so the upgrade is undone: ${describeError(fault)}` },
    };
  await context.directory.refresh(record.id);
  return { next: 'done', cluster: { ...target, ...resync(context.directory.get(record.id) ?? record) } };
};

/**
 * The old release gets the data as it is. If that does not come up either, the cause may be a node or a disk, and only
 * the cluster's owner can decide to give up the writes since the snapshot.
 */
export const rollBack: StepWork = async (context, record, { safetySnapshot, failure }) => {
  const fault = await comeUp(context, record.id);
  await context.directory.refresh(record.id);
  if (context.directory.get(record.id)?.conditions.ControlPlaneReady?.status) return { next: 'done' };
  return fail(
    `${failure}. ${record.release} has not come up yet either, and is being retried: ${describeError(fault)}. ` +
      `The data is untouched. To go back to before the upgrade, restore the snapshot ${safetySnapshot}.`,
  );
};
