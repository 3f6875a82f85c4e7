import { setTimeout as sleep } from 'node:timers/promises';
import { NotReady } from '#libs/control-plane/driver';
import type { ClusterRecord } from '#libs/domain/cluster';
import type { OperationRecord } from '#libs/domain/operation';
import { KubeError } from '#libs/kube/kube-error';
import { keyOf } from '#libs/kube/objects';
import { SECRETS } from '#libs/kube/resources';
import { rotateKeys } from '#libs/pki/rotation';
import { accountIn } from '#libs/pki/service-account-token';
import { withTenantClient } from '#libs/tenant/client';
import type { Context } from '../lifecycle/context.ts';
import { provision } from '../infrastructure/provision.ts';
import { resync, type StepWork } from './step.ts';

// Images may take minutes to arrive. A program that keeps ending will not get better.
const PATIENCE_MS = 5 * 60_000;
const HOPELESS_AFTER_MS = 15_000;

/** Resolves once every program runs as the record says, or to why that is not going to happen. */
export async function comeUp(context: Context, id: string): Promise<Error | undefined> {
  const { directory, shares, signal } = context;
  const startedAt = Date.now();
  let hopelessSince: number | undefined;
  for (;;) {
    await directory.refresh(id);
    const record = directory.get(id);
    if (!record || record.deletedAt || !shares.holds(id)) throw new Error('The cluster is no longer ours to start');
    const fault = await provision(context, record).catch((error: unknown) => error as Error);
    signal.throwIfAborted();
    if (!fault) return undefined;
    const isHopeless = fault instanceof NotReady && ['Crashing', 'NoImage', 'Degraded'].includes(fault.reason);
    if (isHopeless) hopelessSince ??= Date.now();
    const hasGivenUp = isHopeless && Date.now() - (hopelessSince ?? 0) > HOPELESS_AFTER_MS;
    if (hasGivenUp || Date.now() - startedAt > PATIENCE_MS) return fault;
    await sleep(50, undefined, { signal });
  }
}

export const replaceKeys: StepWork = async ({ database, directory }, record) => {
  const keys = database.cipher.encrypt(record.id, await rotateKeys(directory.keysOf(record), record.id));
  return { next: 'Start', cluster: { keys } };
};

/** Resolves to the record of a cluster that is up. A rotation needs every replica, since each must get the new keys. */
async function started(context: Context, { id }: ClusterRecord, { type }: OperationRecord): Promise<ClusterRecord> {
  const fault = await comeUp(context, id);
  await context.directory.refresh(id);
  const record = context.directory.get(id);
  if (!record || (fault && (type === 'rotate' || !record.conditions.ControlPlaneReady?.status))) throw fault;
  return record;
}

/** The syncer signs with a new key only once every API server knows it. */
export const start: StepWork = async (context, record, operation) => {
  const now = await started(context, record, operation);
  return { next: 'ReissueTokens', cluster: operation.type === 'rotate' ? resync(now) : undefined };
};

/** The token controller fills in a Secret that has lost its token. The old keys' overlap begins when that is done. */
export const reissueTokens: StepWork = async (context, before, operation) => {
  const { database, directory } = context;
  const record = await started(context, before, operation);
  const keys = directory.keysOf(record);
  const current = { ...keys.serviceAccounts, formerPublicKey: undefined };
  const skipped: string[] = [];
  await withTenantClient(directory, record, async (tenant) => {
    for (const { metadata, data } of await tenant.list(SECRETS, {
      fieldSelector: 'type=kubernetes.io/service-account-token',
    })) {
      if (!data?.token || (await accountIn(atob(data.token), current))) continue;
      await tenant.patch(SECRETS, metadata, { data: { token: null, 'ca.crt': null } }).catch((error: unknown) => {
        if (!(error instanceof KubeError)) throw error;
        skipped.push(keyOf(metadata));
      });
    }
  });
  const message =
    skipped.length > 0
      ? `These token Secrets could not be changed, so make them anew: ${skipped.slice(0, 10).join(', ')}`
      : undefined;
  const overlapUntil = Date.now() + (operation.overlapSeconds ?? 3600) * 1000;
  const isRotated = keys.serviceAccounts.formerPublicKey && !keys.overlapUntil;
  return {
    next: 'done',
    operation: { message },
    cluster: isRotated ? { keys: database.cipher.encrypt(record.id, { ...keys, overlapUntil }) } : undefined,
  };
};
