import { networkInterfaces } from 'node:os';
import { isIP } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import type { EndpointSlice, Node } from '#libs/kube/objects';
import { ENDPOINT_SLICES } from '#libs/kube/resources';
import { cidrOf, INTERNET, withoutCidrs, type Block } from '#libs/translate/addresses';
import { addressesOf, SERVICE_NAME_LABEL } from '#libs/translate/endpoint-slice';
import type { Policy } from '#libs/translate/policy';
import { API_SERVICE } from '#libs/translate/service';
import type { SuperCluster } from './super-cluster.ts';
import { REAL_NODES, type Watch } from './watches.ts';

export const SUPER_API_ENDPOINTS: Watch<EndpointSlice> = {
  resource: ENDPOINT_SLICES,
  namespace: API_SERVICE.namespace,
  labelSelector: `${SERVICE_NAME_LABEL}=${API_SERVICE.name}`,
};

const asCidrs = (addresses: string[]): string[] => addresses.filter((each) => isIP(each)).map(cidrOf);

const rangesOf = (node: Node | undefined): string[] => [
  ...asCidrs((node?.status?.addresses ?? []).map(({ address }) => address)),
  ...(node?.spec?.podCIDRs ?? []),
];

/** The outside world as tenants may reach it. The super cluster and this machine may well have public addresses. */
export class Perimeter {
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
      if (!isDeepStrictEqual(rangesOf(current), rangesOf(previous))) outdate();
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
    const local = Object.values(networkInterfaces()).flatMap((each = []) => each.map(({ address }) => address));
    const apiServers = this.host.watch(SUPER_API_ENDPOINTS).values().flatMap(addressesOf);
    return [...asCidrs([...local, ...apiServers]), ...this.host.watch(REAL_NODES).values().flatMap(rangesOf)];
  }
}
