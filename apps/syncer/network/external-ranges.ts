import { isDeepStrictEqual } from 'node:util';
import { asCidrs, type Block, INTERNET, withoutCidrs } from '#libs/domain/addresses';
import type { Policy } from '#libs/domain/policy';
import type { EndpointSlice } from '#libs/kube/objects';
import { ENDPOINT_SLICES } from '#libs/kube/resources';
import { localAddresses } from '#libs/runtime/hosts';
import { addressesOf, SERVICE_NAME_LABEL } from '#libs/translate/endpoint-slice';
import { rangesOfNode } from '#libs/translate/node';
import { API_SERVICE } from '#libs/translate/service';
import type { SuperCluster } from '../engine/super-cluster.ts';
import { REAL_NODES, type Watch } from '../engine/watches.ts';

export const SUPER_API_ENDPOINTS: Watch<EndpointSlice> = {
  resource: ENDPOINT_SLICES,
  namespace: API_SERVICE.namespace,
  labelSelector: `${SERVICE_NAME_LABEL}=${API_SERVICE.name}`,
};

/** The external addresses that tenants may connect to. Those of the super cluster and this machine are left out. */
export class ExternalRanges {
  private readonly listeners = new Set<() => void>();
  private blocks: Block[] | undefined;

  constructor(
    private readonly host: SuperCluster,
    private readonly policy: Policy,
  ) {
    const outdate = (): void => {
      this.blocks = undefined;
      for (const listener of this.listeners) listener();
    };
    host.watch(SUPER_API_ENDPOINTS).onChange(outdate);
    host.watch(REAL_NODES).onChange((_node, { current, previous }) => {
      if (!isDeepStrictEqual(rangesOfNode(current), rangesOfNode(previous))) outdate();
    });
  }

  get outside(): Block[] {
    const { reachableCidrs, blockedCidrs, podCidrs } = this.policy;
    return (this.blocks ??= withoutCidrs(
      [...INTERNET, ...reachableCidrs.map((cidr) => ({ cidr }))],
      [...blockedCidrs, ...podCidrs, ...this.infrastructure().sort()],
    ));
  }

  onChange(listener: () => void, until: AbortSignal): void {
    this.listeners.add(listener);
    until.addEventListener('abort', () => this.listeners.delete(listener));
  }

  private infrastructure(): string[] {
    const apiServers = this.host.watch(SUPER_API_ENDPOINTS).values().flatMap(addressesOf);
    return [
      ...asCidrs([...localAddresses(), ...apiServers]),
      ...this.host.watch(REAL_NODES).values().flatMap(rangesOfNode),
    ];
  }
}
