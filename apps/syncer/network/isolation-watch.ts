import { Gauge, type Registry } from 'prom-client';
import { checkNetworkPolicy, openProbeNamespace } from '#libs/isolation/network-probe';
import { FairQueue } from '#libs/kube/fair-queue';
import { describeError } from '#libs/runtime/errors';
import type { Syncer } from '../engine/session.ts';

const KEY = 'isolation probe';
const AGAIN_MS = { enforced: 900_000, otherwise: 60_000 };

/** Finds out, at the start and from time to time, whether the super cluster enforces NetworkPolicy. One syncer does. */
export function watchIsolation(
  { database, host, shares, helperImage, log }: Syncer,
  registry: Registry,
): AsyncDisposable {
  /** Set while this syncer holds the share, and aborted when it loses it or stops. */
  let holding: AbortController | undefined;
  let isEnforced: boolean | undefined;
  let inconclusive = 0;
  const gauge: Gauge = new Gauge({
    name: 'vcm_network_policy_enforced',
    help: 'Is 1 if the super cluster is shown to keep tenants apart',
    labelNames: ['probe'],
    registers: [registry],
    collect() {
      gauge.reset();
      if (isEnforced !== undefined && shares.holds(KEY)) gauge.set({ probe: 'pods' }, Number(isEnforced));
    },
  });

  /** Resolves to the fault, and throws if it cannot tell. Every other try is for a cluster whose nodes are all tainted. */
  async function probe(signal: AbortSignal): Promise<string | undefined> {
    const options = { owner: database.installation.id, toleratesAll: inconclusive % 2 === 1, signal };
    await using place = await openProbeNamespace(host.client, helperImage, options);
    return await checkNetworkPolicy(place);
  }

  async function reconcile(): Promise<void> {
    if (!holding) return;
    const { signal } = holding;
    // A syncer that was paused finds its lease run out before it hears that the share has moved.
    const requireShare = (): void => {
      signal.throwIfAborted();
      shares.requireLease();
    };
    const { isolation: before } = await database.installationRow.read();
    requireShare();
    // Its cause may have been mended, so those who ask wait for the new one.
    if (isEnforced === undefined && before?.fault) await database.installationRow.forgetIsolation();
    let fault: string | undefined;
    try {
      fault = await probe(signal);
      inconclusive = 0;
    } catch (error) {
      requireShare();
      inconclusive++;
      log.warn({ cause: describeError(error) }, 'Cannot probe whether NetworkPolicy is enforced');
      // A full or a busy cluster is no reason to doubt what has been shown.
      if (!before || before.fault)
        fault = `The probe could not run: ${describeError(error)}. It needs an image with busybox, which --helper-image names.`;
    }
    requireShare();
    if (fault && fault !== before?.fault)
      log.error({ cause: fault }, 'Tenants are not shown to be kept apart, so only one gets clusters');
    isEnforced = !fault;
    await database.installationRow.setIsolation(fault);
    lane.addAfter(KEY, isEnforced && !inconclusive ? AGAIN_MS.enforced : AGAIN_MS.otherwise);
  }

  const lane = new FairQueue({ concurrency: 1, perLane: 1 }).lane({
    reconcile,
    onError(error) {
      if (holding) log.info({ cause: describeError(error) }, 'The probe of NetworkPolicy will be retried');
    },
  });
  const follow = async (): Promise<void> => {
    if (!shares.holds(KEY)) {
      holding?.abort();
      holding = undefined;
      // The share is handed over once this resolves, so the next holder finds no probe under way.
      await lane.finish(() => true);
    } else if (!holding) {
      holding = new AbortController();
      lane.add(KEY);
    }
  };
  shares.onChange(follow);
  void follow();
  return {
    [Symbol.asyncDispose]() {
      holding?.abort();
      return lane.close();
    },
  };
}
