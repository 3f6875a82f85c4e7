import type { Step } from '#libs/contract/operations';
import type { ClusterRecord } from '#libs/domain/cluster';
import type { OperationRecord } from '#libs/domain/operation';
import { storable } from '#libs/db/postgres/storable';
import { describeError } from '#libs/runtime/errors';
import type { Context } from '../lifecycle/context.ts';
import { load, stop, stopPodsOfLostData, takeSafetySnapshot } from './restore.ts';
import { reissueTokens, replaceKeys, start } from './start.ts';
import type { Outcome, StepWork } from './step.ts';
import { rollBack, snapshotFirst, upgrade } from './upgrade.ts';

const STEPS: Record<Step, StepWork> = {
  Snapshot: snapshotFirst,
  Upgrade: upgrade,
  RollBack: rollBack,
  Stop: stop,
  SafetySnapshot: takeSafetySnapshot,
  StopPods: stopPodsOfLostData,
  Load: load,
  ReplaceKeys: replaceKeys,
  Start: start,
  ReissueTokens: reissueTokens,
};

function after(operation: OperationRecord, { next, operation: changes }: Outcome): OperationRecord {
  const changed = { ...operation, ...changes };
  if (next !== 'done') return { ...changed, step: next, message: changed.failure };
  const { failure } = changed;
  return {
    ...changed,
    state: failure ? 'Failed' : 'Succeeded',
    message: failure ?? changes?.message,
    endedAt: new Date().toISOString(),
  };
}

/** Does the step that an operation is at. Recording the next one brings the reconciler back. */
export async function continueOperation(
  context: Context,
  record: ClusterRecord,
  operation: OperationRecord,
): Promise<void> {
  const { database, shares, signal } = context;
  const save = async (changed: OperationRecord, data?: Outcome['cluster']): Promise<void> => {
    signal.throwIfAborted();
    shares.requireLease();
    const where = { id: record.id, operation: { path: ['id'], equals: operation.id } };
    await database.prisma.cluster.updateMany({ where, data: { ...data, operation: changed } });
  };
  const outcome = await STEPS[operation.step](context, record, operation).catch(async (error: unknown) => {
    const message = storable(describeError(error), 1000);
    if (message !== operation.message) await save({ ...operation, message });
    throw error;
  });
  if (outcome) await save(after(operation, outcome), outcome.cluster);
}
