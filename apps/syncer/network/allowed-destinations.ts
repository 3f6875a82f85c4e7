import { isIP } from 'node:net';
import { inAnyBlock, normalAddress, withoutCidrs, type Block } from '#libs/domain/addresses';
import { isOwnedBy } from '#libs/domain/ownership';
import type { Pod, Service } from '#libs/kube/objects';
import type { Indexer } from '#libs/kube/store';
import type { Session } from '../engine/session.ts';
import { POD_COPIES, SERVICES } from '../engine/watches.ts';
import { podAddresses } from './pod-addresses.ts';

const serviceAddresses: Indexer<Service> = ({ spec }) => spec.clusterIPs ?? [];

function holdersOf(session: Session, address: string): (Pod | Service)[] {
  const pods = session.copies(POD_COPIES).reflector.by(podAddresses, address);
  return [...pods, ...session.copies(SERVICES).reflector.by(serviceAddresses, address)];
}

/** Whether an address is one of this cluster's own pods or Services. */
export function isOwnAddress(session: Session, address: string): boolean {
  const holders = holdersOf(session, address);
  return holders.length > 0 && holders.every((holder) => isOwnedBy(holder, session.scope));
}

export const outsideOf = ({ syncer, cluster }: Session): Block[] =>
  withoutCidrs(syncer.externalRanges.outside, [cluster.network.serviceCidr]);

/** Whether a tenant may have the super cluster, or its own API server, send traffic to an address. */
export function isAllowedDestination(session: Session, given: string): boolean {
  if (!isIP(given)) return false;
  const address = normalAddress(given);
  if (holdersOf(session, address).length > 0) return isOwnAddress(session, address);
  return inAnyBlock(address, outsideOf(session));
}
