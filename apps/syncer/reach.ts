import { isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { Node, Pod, Service } from '#libs/kube/objects';
import type { Indexer } from '#libs/kube/store';
import { inAnyCidr, isPublic, normalAddress } from '#libs/translate/addresses';
import { isOwnedBy } from '#libs/translate/ownership';
import { hasEnded } from '#libs/translate/pod/lifecycle';
import type { Session } from './session.ts';
import { POD_COPIES, REAL_NODES, SERVICES } from './watches.ts';

/** A pod that has ended still shows its address, which the next pod may have by now. */
export const podAddresses: Indexer<Pod> = (pod) =>
  hasEnded(pod) ? [] : (pod.status?.podIPs ?? []).map(({ ip }) => ip);
const serviceAddresses: Indexer<Service> = ({ spec }) => spec.clusterIPs ?? [];

function isOnNode(address: string, { spec, status }: Node): boolean {
  return (
    Boolean(status?.addresses?.some((each) => each.address === address)) || inAnyCidr(address, spec?.podCIDRs ?? [])
  );
}

/** Whether an address is one of this cluster's own pods or Services. */
export function isOwnAddress(session: Session, address: string): boolean {
  const pods = session.copies(POD_COPIES).reflector.by(podAddresses, address);
  const holders = [...pods, ...session.copies(SERVICES).reflector.by(serviceAddresses, address)];
  return holders.length > 0 && holders.every((holder) => isOwnedBy(holder, session.scope));
}

/** The super cluster and this machine may well have public addresses, or ones in a range that the operator allows. */
function isInfrastructure(session: Session, address: string): boolean {
  return (
    inAnyCidr(address, [session.cluster.network.serviceCidr]) ||
    session.copies(POD_COPIES).reflector.keysBy(podAddresses, address).size > 0 ||
    session
      .shared(REAL_NODES)
      .values()
      .some((node) => isOnNode(address, node)) ||
    Object.values(networkInterfaces()).some((each) => each?.some((local) => local.address === address))
  );
}

/** Whether a tenant may have the super cluster, or its own API server, send traffic to an address. */
export function mayReach(session: Session, given: string): boolean {
  if (!isIP(given)) return false;
  const address = normalAddress(given);
  if (isOwnAddress(session, address)) return true;
  const isAllowed = isPublic(address) || inAnyCidr(address, session.scope.policy.reachableCidrs);
  return isAllowed && !isInfrastructure(session, address);
}
