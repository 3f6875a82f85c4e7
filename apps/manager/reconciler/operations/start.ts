import { setTimeout as sleep } from 'node:timers/promises';
import { NotReady } from '#libs/control-plane/driver';
import type { ClusterRecord } from '#libs/db/cluster-record';
import { SECRETS } from '#libs/kube/resources';
import { rotateKeys } from '#libs/pki/rotation';
import { accountIn } from '#libs/pki/service-account-token';
import { withTenantClient } from '../../tenant-client.ts';
import type { Context } from '../context.ts';
import { provision } from '../provision.ts';
import { resync, type StepWork } from './step.ts';

// Images may take minutes to arrive. A program that keeps ending will not get better.
const PATIENCE_MS = 5 * 60_000;
const HOPELESS_AFTER_MS = 15_000;

/** Resolves once every program runs as the record says, or to why that is not going to happen. */
export async function comeUp(context: Context, { id }: ClusterRecord): Promise<Error | undefined> {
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

export const replaceKeys: StepWork = async ({ database, directory }, record, { overlapSeconds = 0 }) => {
  const keys = database.sealer.seal(record.id, await rotateKeys(directory.keysOf(record), record.id, overlapSeconds));
  return { next: 'Start', cluster: { keys } };
};

/** The syncer signs with a new key only once every API server knows it. */
export const start: StepWork = async (context, record, { type }) => {
  const fault = await comeUp(context, record);
  await context.directory.refresh(record.id);
  const started = context.directory.get(record.id) ?? record;
  if (fault && !started.conditions.ControlPlaneReady?.status) throw fault;
  return { next: 'ReissueTokens', cluster: type === 'rotate' ? resync(started) : undefined };
};

/** The token controller fills in a Secret that has lost its token. */
export const reissueTokens: StepWork = async ({ directory }, record) => {
  const current = { ...directory.keysOf(record).serviceAccounts, formerPublicKey: undefined };
  await withTenantClient(directory, record, async (tenant) => {
    for (const { metadata, data } of await tenant.list(SECRETS, {
      fieldSelector: 'type=kubernetes.io/service-account-token',
    })) {
      if (!data?.token || (await accountIn(atob(data.token), current))) continue;
      await tenant.patch(SECRETS, metadata, { data: { token: null, 'ca.crt': null } });
    }
  });
  return { next: 'done' };
};
