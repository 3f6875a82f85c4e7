import { startController } from '#libs/kube/controller';
import type { EndpointSlice } from '#libs/kube/objects';
import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { addressesOf } from '#libs/translate/endpoint-slice';
import { clusterOf, originOf } from '#libs/translate/metadata';
import type { SuperCluster } from '../engine/super-cluster.ts';
import { HAND_WRITTEN_SLICES, POD_COPIES } from '../engine/watches.ts';
import { podAddresses } from './pod-addresses.ts';

/** Withdraws a hand-written endpoint whose address another cluster's pod has got, also while its own cluster is down. */
export function withdrawStaleEndpoints(host: SuperCluster, log: Logger): AsyncDisposable {
  const [slices, pods] = [host.copies(HAND_WRITTEN_SLICES).reflector, host.copies(POD_COPIES).reflector];

  async function reconcile(slice: EndpointSlice): Promise<void> {
    const isForeign = (address: string): boolean =>
      pods.by(podAddresses, address).some((pod) => clusterOf(pod) !== clusterOf(slice));
    if (!originOf(slice) || !addressesOf(slice).some(isForeign)) return;
    const endpoints = slice.endpoints?.filter(({ addresses }) => !addresses.some(isForeign));
    slices.remember(await host.client.replace(slices.resource, { ...slice, endpoints }));
  }

  const controller = startController({
    objects: slices,
    reconcile,
    onError: (error, key) => log.info({ key, cause: describeError(error) }, 'A stale endpoint will be withdrawn later'),
  });
  pods.onChange((pod) =>
    podAddresses(pod).forEach((address) => slices.keysBy(addressesOf, address).forEach(controller.revisit)),
  );
  return controller;
}
