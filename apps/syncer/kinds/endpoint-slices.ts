import type { EndpointSlice } from '#libs/kube/objects';
import { ENDPOINT_SLICES } from '#libs/kube/resources';
import {
  addressesOf,
  MANAGED_BY_LABEL,
  SERVICE_NAME_LABEL,
  translateEndpointSlice,
} from '#libs/translate/endpoint-slice';
import { systemAddress } from '#libs/translate/service';
import { copiedKind } from '../copied-kind.ts';
import { mayReach, podAddresses } from '../reach.ts';
import { warn } from '../refusals.ts';
import { POD_COPIES, type Watch } from '../watches.ts';

// The super cluster makes its own slices for selectors. Hand-written Endpoints arrive here as mirrored slices.
const HAND_WRITTEN: Watch<EndpointSlice> = {
  resource: ENDPOINT_SLICES,
  labelSelector: `${MANAGED_BY_LABEL}!=endpointslice-controller.k8s.io`,
};

export const endpointSlices = copiedKind(HAND_WRITTEN, (session, enqueue) => {
  const sources = session.watch(HAND_WRITTEN);
  const reachable = (address: string): boolean => mayReach(session, address);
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
      return translateEndpointSlice(source, session.scope, reachable);
    },
    async copyUp(source, copy): Promise<void> {
      const routed = new Set(addressesOf(copy));
      const refused = addressesOf(source).filter((address) => !routed.has(address));
      if (refused.length === 0) return;
      const message = `Not routed to ${refused.slice(0, 5).join(', ')}: an endpoint must be a pod of this cluster, or a public address.`;
      await warn(session, ENDPOINT_SLICES, source, message);
    },
  };
});
