import type { ClusterRecord } from '#libs/domain/cluster';
import type { OperationRecord } from '#libs/domain/operation';
import { rotateKeys } from '#libs/pki/rotation';
import type { Context } from '../lifecycle/context.ts';
import { comeUp } from './come-up.ts';
import { done, type StepWork } from './step.ts';

// The steps that bring a cluster up with keys that its programs and its token Secrets may not have yet.

const MOST_NAMED = 10;

export const replaceKeys: StepWork = async ({ directory }, record) =>
  done({ cluster: { keys: await rotateKeys(directory.keysOf(record), record.id) } });

/** Resolves to the record of a cluster that is up. A rotation needs every replica, since each must get the new keys. */
async function started(context: Context, operation: OperationRecord): Promise<ClusterRecord> {
  const { record, fault } = await comeUp(context, operation);
  if (fault && (operation.kind === 'rotate' || !record.conditions.ControlPlaneReady?.status)) throw fault;
  return record;
}

/** The syncer signs with a new key only once every API server knows it. */
export const start: StepWork = async (context, _record, operation) => {
  await started(context, operation);
  return done(operation.kind === 'rotate' ? { cluster: { restart: 'syncer' } } : {});
};

/** The old keys' overlap begins when this is done. */
export const reissueTokens: StepWork = async (context, _record, operation) => {
  const record = await started(context, operation);
  const skipped = await context.infrastructure.reissueTokens(record);
  const keys = context.directory.keysOf(record);
  const overlapUntil = context.clock.now() + (operation.input.overlapSeconds ?? 3600) * 1000;
  const isRotated = keys.serviceAccounts.formerPublicKey && !keys.overlapUntil;
  const names = skipped.slice(0, MOST_NAMED).join(', ');
  return done({
    note: names ? `These token Secrets could not be changed, so make them anew: ${names}` : undefined,
    cluster: isRotated ? { keys: { ...keys, overlapUntil } } : undefined,
  });
};
