import type { OperationKind, Step } from '#libs/contract/operations';
import type { OperationChange } from '#libs/db/repositories/clusters/operations';
import type { ClusterRecord } from '#libs/domain/cluster';
import { nextStep, type OperationRecord, type PLANS } from '#libs/domain/operation';
import { backoffMs } from '#libs/runtime/backoff';
import { describeError } from '#libs/runtime/errors';
import { requireStillOurs, type Context } from '../lifecycle/context.ts';
import * as keys from './keys.ts';
import * as restore from './restore.ts';
import * as sleep from './sleep.ts';
import { snapshot } from './snapshot.ts';
import { retry, type StepResult, type StepWork } from './step.ts';
import * as upgrade from './upgrade.ts';

const RETRY_MS = { first: 50, longest: 2000 };

const STARTING = { Start: keys.start, ReissueTokens: keys.reissueTokens };

/** The work of each step. Their order is in PLANS. */
const STEPS: { [Kind in OperationKind]: Record<(typeof PLANS)[Kind][number], StepWork> } = {
  upgrade: { Snapshot: upgrade.snapshotFirst, Upgrade: upgrade.upgrade, RollBack: upgrade.rollBack },
  restore: {
    Stop: restore.stop,
    SafetySnapshot: restore.takeSafetySnapshot,
    StopPods: restore.stopPods,
    Load: restore.load,
    RollBack: restore.rollBack,
    ...STARTING,
  },
  copy: { Load: restore.load, ...STARTING },
  rotate: { ReplaceKeys: keys.replaceKeys, ...STARTING },
  snapshot: { Snapshot: snapshot },
  sleep: { CheckWorkloads: sleep.checkWorkloads, StopPods: sleep.stopPods, StopControlPlane: sleep.stopControlPlane },
};

function afterStep(
  operation: OperationRecord,
  result: Extract<StepResult, { outcome: 'done' | 'failed' }>,
): OperationChange {
  const progress = { ...operation.progress, ...result.progress };
  const change = { progress, safetySnapshotId: result.safetySnapshotId, retryAt: null };
  if (result.outcome === 'failed') return { ...change, state: 'Failed', message: result.message };
  const step = nextStep({ ...operation, progress });
  const { failure = null } = progress;
  if (step) return { ...change, step, attempts: 0, message: failure };
  return { ...change, state: failure ? 'Failed' : 'Succeeded', message: failure ?? result.note ?? null };
}

/** Does the step that an operation is at, and records what it came to. That change brings the reconciler back. */
export async function runStep(context: Context, record: ClusterRecord, operation: OperationRecord): Promise<void> {
  const { database, clock, revisit, log } = context;
  const { id, kind, step } = operation;
  const pauseMs = (operation.retryAt?.getTime() ?? 0) - clock.now();
  if (pauseMs > 0) return revisit(record.id, pauseMs);
  const work = (STEPS[kind] as Record<Step, StepWork>)[step];
  const result = await work(context, record, operation).catch(retry);
  requireStillOurs(context);
  if (result.outcome === 'wait') return result.forMs === undefined ? undefined : revisit(record.id, result.forMs);
  if (result.outcome !== 'retry') {
    const change = afterStep(operation, result);
    if ((await database.operations.saveProgress(operation, change, result.cluster)) && change.state === 'Failed')
      log.warn({ cluster: record.id, operation: id, kind, cause: change.message }, 'An operation failed');
    return;
  }
  const [attempts, message] = [operation.attempts + 1, describeError(result.cause)];
  const retryAt = new Date(clock.now() + backoffMs(attempts, RETRY_MS.first, RETRY_MS.longest));
  if (
    (await database.operations.saveProgress(operation, { attempts, message, retryAt })) &&
    message !== operation.message
  )
    log.warn({ cluster: record.id, operation: id, kind, step, cause: message }, 'A step will be retried');
}
