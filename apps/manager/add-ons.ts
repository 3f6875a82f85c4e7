import pLimit from 'p-limit';
import { installChart, uninstallChart, type HelmTarget } from '#libs/add-ons/helm';
import { applyManifests, idOf, parseManifests, prune } from '#libs/add-ons/manifests';
import type { AddOnUse } from '#libs/contract/add-ons';
import { digestOfUse, type AddOnState } from '#libs/domain/add-ons';
import { addOnsOf, type ClusterRecord } from '#libs/domain/cluster';
import { phaseOf } from '#libs/domain/lifecycle';
import { FairQueue } from '#libs/kube/fair-queue';
import { describeError } from '#libs/runtime/errors';
import { withTenantClient } from '#libs/tenant/client';
import type { ManagerContext } from './lifecycle/context.ts';

const AT_ONCE = 8;

/** Makes one add-on what `use` says, or without one removes it. */
async function converge(
  { database }: ManagerContext,
  record: ClusterRecord,
  target: HelmTarget,
  name: string,
  use: AddOnUse | undefined,
): Promise<void> {
  const save = (state: AddOnState | undefined): Promise<void> => database.clusterStatus.saveAddOn(record, name, state);
  let state = (Object.hasOwn(record.addOns, name) && record.addOns[name]) || { version: '', objects: [] };
  try {
    const content = use ? await database.addOns.contentOf(use) : {};
    if (!content) throw new Error('This version of the add-on has been deleted');
    const { manifests = '', chart } = content;
    const objects = parseManifests(manifests);
    const ids = objects.map((object) => idOf(object, use?.namespace ?? ''));
    const releaseNamespace = chart && use?.namespace;
    if (state.releaseNamespace && state.releaseNamespace !== releaseNamespace)
      await uninstallChart(target, name, state.releaseNamespace);
    const known = new Map(
      [...state.objects, ...ids].map((id) => [[id.apiVersion, id.kind, id.namespace, id.name].join(), id]),
    );
    state = { ...state, releaseNamespace, objects: [...known.values()] };
    if (use) await save(state);
    if (use && manifests) await applyManifests(target.tenant, objects, use.namespace);
    await prune(target.tenant, state.objects, ids);
    if (use && chart) await installChart(target, use, chart);
    await save(use && { version: use.version, digest: digestOfUse(use), objects: ids, releaseNamespace });
  } catch (error) {
    target.signal.throwIfAborted();
    await save({ ...state, digest: use && digestOfUse(use), error: describeError(error) });
    throw error;
  }
}

/** What a cluster's add-ons are to be. Saving their state is no reason to go through them again. */
const desiredOf = (record: ClusterRecord | undefined): string =>
  JSON.stringify(record && [record.template?.spec.addOns, record.epoch, phaseOf(record)]);

/** Keeps each running cluster's add-ons as its template says. It is apart from the reconciler, since Helm may take minutes. */
export function keepAddOnsInstalled(context: ManagerContext): AsyncDisposable {
  const { directory, shares, log } = context;
  const limit = pLimit(AT_ONCE);
  const working = new Map<string, { desired: string; controller: AbortController }>();

  async function reconcile(id: string): Promise<void> {
    await directory.refresh(id);
    const record = directory.get(id);
    if (!record || !shares.holds(id) || phaseOf(record) !== 'Running') return;
    const controller = new AbortController();
    working.set(id, { desired: desiredOf(record), controller });
    const signal = AbortSignal.any([controller.signal, context.signal]);
    await withTenantClient(directory, record, async (tenant) => {
      const failures: unknown[] = [];
      for (const { name } of addOnsOf(record).filter(({ state }) => state !== 'Installed')) {
        signal.throwIfAborted();
        shares.requireLease();
        const use = record.template?.spec.addOns.find((each) => each.name === name);
        await converge(context, record, { tenant, signal }, name, use).catch((error: unknown) => failures.push(error));
      }
      if (failures.length > 0) throw failures[0];
    }).finally(() => working.delete(id));
  }

  const lane = new FairQueue({ concurrency: AT_ONCE, perLane: Infinity }).lane({
    reconcile: (id) => limit(reconcile, id),
    onError: (error, id) => log.info({ cluster: id, cause: describeError(error) }, 'An add-on will be retried'),
    longestRetryMs: 120_000,
  });
  const notice = (id: string): void => {
    const [record, work] = [directory.get(id), working.get(id)];
    if (work && (!shares.holds(id) || work.desired !== desiredOf(record))) work.controller.abort();
    if (record && addOnsOf(record).some(({ state }) => state !== 'Installed')) lane.add(id);
  };
  const noticeAll = (): void => directory.all().forEach(({ id }) => notice(id));
  const stopListening = directory.onChange(
    (id, previous) => desiredOf(previous) === desiredOf(directory.get(id)) || notice(id),
  );
  shares.onChange(() => {
    noticeAll();
    return lane.finish((id) => !shares.holds(id));
  });
  noticeAll();
  return {
    [Symbol.asyncDispose]() {
      stopListening();
      return lane.close();
    },
  };
}
