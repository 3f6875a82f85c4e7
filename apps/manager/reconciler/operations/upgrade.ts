import type { ClusterRecord } from '#libs/db/cluster-record';
import type { SnapshotReason } from '#libs/db/generated/client';
import { AFRESH } from '#libs/db/operation';
import { newSnapshot } from '#libs/db/snapshots';
import { describeError } from '#libs/runtime/errors';
import type { Context } from '../context.ts';
import { takeSnapshot } from '../snapshots/take.ts';
import { comeUp } from './start.ts';
import { fail, resync, type StepWork } from './step.ts';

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
  const fault = await comeUp(context, record.id);
  if (fault)
    return {
      next: 'RollBack',
      operation: { failure: `${target?.release} did not come up, so the upgrade is undone: ${describeError(fault)}` },
    };
  await context.directory.refresh(record.id);
  return { next: 'done', cluster: { ...target, ...resync(context.directory.get(record.id) ?? record) } };
};

/** The old release first gets the data as it is, so that no write since the snapshot is lost. */
export const rollBack: StepWork = async (context, record, { safetySnapshot }) => {
  await comeUp(context, record.id);
  await context.directory.refresh(record.id);
  if (context.directory.get(record.id)?.conditions.ControlPlaneReady?.status) return { next: 'done' };
  return { next: 'Stop', operation: { snapshot: safetySnapshot }, cluster: AFRESH };
};
