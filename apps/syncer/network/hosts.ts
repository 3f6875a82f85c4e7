import type { Transaction } from '#libs/db/database';
import { isOwnedBy } from '#libs/domain/ownership';
import type { Ingress, KubeObject } from '#libs/kube/objects';
import { INGRESSES } from '#libs/kube/resources';
import { hostsOf } from '#libs/translate/ingress';
import { Refusal } from '#libs/translate/refusal';
import { NotYet } from '../engine/kind.ts';
import type { Session } from '../engine/session.ts';
import type { Watch } from '../engine/watches.ts';
import { entriesFor, hostHolders, rivalsOf, type HostHolders } from './host-index.ts';

/** The operator's own too. */
export const ALL_INGRESSES: Watch<Ingress> = { resource: INGRESSES };

const INGRESS_HOLDERS = hostHolders(ALL_INGRESSES, hostsOf);

/** A host belongs to the cluster that had it first, for as long as it has an Ingress or a route for it. */
export function requireFreeHosts(session: Session, hosts: string[], ownKind?: HostHolders): void {
  const routes = session.cluster.customKinds.filter(({ rule }) => rule.hosts.length > 0).map(({ holders }) => holders);
  function holds<T extends KubeObject>({ watch, index }: HostHolders<T>, entry: string): boolean {
    const all = session.syncer.host.watch(watch);
    if (!all.isSynced && !all.failure) throw new NotYet(`The ${watch.resource.plural} are not listed yet`);
    return all.by(index, entry).some((holder) => !isOwnedBy(holder, session.scope));
  }
  const isForeign = (entry: string): boolean =>
    holds(INGRESS_HOLDERS, entry) || [...routes, ...(ownKind ? [ownKind] : [])].some((kind) => holds(kind, entry));
  const taken = hosts.find((host) => rivalsOf(host).some(isForeign));
  if (taken) throw new Refusal(`The host "${taken}" is in use outside this cluster. Choose another.`);
}

/** Runs `write` with the hosts kept from every other cluster, until each worker's watch shows what it wrote. */
export async function holdingHosts<T>(
  session: Session,
  hosts: string[],
  write: () => Promise<T>,
  ownKind?: HostHolders,
): Promise<T> {
  const { syncer, scope } = session;
  requireFreeHosts(session, hosts, ownKind);
  const claim = ({ hostClaims }: Transaction): Promise<boolean> =>
    hostClaims.claim(scope.clusterId, hosts.flatMap(entriesFor), hosts.flatMap(rivalsOf));
  if (hosts.length > 0 && !(await syncer.database.oneAtATime('ingress hosts', claim))) {
    throw new NotYet('Another cluster is taking one of its hosts');
  }
  return write();
}
