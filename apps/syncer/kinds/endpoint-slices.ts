import type { EndpointSlice } from '#libs/kube/objects';
import { ENDPOINT_SLICES } from '#libs/kube/resources';
import { addressesOf, SERVICE_NAME_LABEL, translateEndpointSlice } from '#libs/translate/endpoint-slice';
import { systemAddress } from '#libs/translate/service';
import { copiedKind } from '../engine/copied-kind.ts';
import { warn } from '../engine/refusals.ts';
import { HAND_WRITTEN_SLICES, POD_COPIES } from '../engine/watches.ts';
import { isAllowedDestination } from '../network/allowed-destinations.ts';
import { podAddresses } from '../network/pod-addresses.ts';

export const notRouted = (addresses: string[]): string =>
  `Not routed to ${addresses.slice(0, 5).join(', ')}: an endpoint must be a pod of this cluster, or a public address.`;

export const endpointSlices = copiedKind(HAND_WRITTEN_SLICES, (session, enqueue) => {
  const sources = session.watch(HAND_WRITTEN_SLICES);
  const isAllowed = (address: string): boolean => isAllowedDestination(session, address);
  // An address is the tenant's only while its pod has it.
  session.copies(POD_COPIES).onChange((_pod, { current, previous }) => {
    const [now, before] = [current ? podAddresses(current) : [], previous ? podAddresses(previous) : []];
    if (now.length === before.length && now.every((address) => before.includes(address))) return;
    for (const address of [...now, ...before]) for (const key of sources.keysBy(addressesOf, address)) enqueue(key);
  });
  return {
    translate(source): EndpointSlice | undefined {
      const { namespace, labels } = source.metadata;
      const name = labels?.[SERVICE_NAME_LABEL];
      if (!name || systemAddress({ namespace, name }, session.cluster.network)) return undefined;
      return translateEndpointSlice(source, session.scope, isAllowed);
    },
    async copyUp(source, copy): Promise<void> {
      const routed = new Set(addressesOf(copy));
      const refused = addressesOf(source).filter((address) => !routed.has(address));
      if (refused.length > 0) await warn(session, ENDPOINT_SLICES, source, notRouted(refused));
    },
  };
});
