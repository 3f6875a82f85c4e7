import { copyName } from '#libs/domain/names';
import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { Scope } from '#libs/domain/policy';
import type { EndpointSlice } from '#libs/kube/objects';
import { copyMetadata } from './metadata.ts';

export const MANAGED_BY_LABEL = 'endpointslice.kubernetes.io/managed-by';
export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

export const addressesOf = ({ endpoints }: EndpointSlice): string[] =>
  (endpoints ?? []).flatMap(({ addresses }) => addresses);

/** Endpoints with an address that is not an allowed destination are left out. */
export function translateEndpointSlice(
  source: EndpointSlice,
  scope: Scope,
  isAllowedDestination: (address: string) => boolean,
): EndpointSlice {
  const labels = { ...source.metadata.labels, [MANAGED_BY_LABEL]: OUR_DOMAIN };
  return {
    ...source,
    metadata: copyMetadata({ ...source.metadata, labels }, scope, copyName(source.metadata.name)),
    endpoints: (source.endpoints ?? [])
      .filter(({ addresses }) => addresses.every(isAllowedDestination))
      .map(({ targetRef: _pod, ...endpoint }) => endpoint),
  };
}
