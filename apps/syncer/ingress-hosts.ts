import { claimHosts } from '#libs/db/host-claims';
import type { Ingress } from '#libs/kube/objects';
import { INGRESSES } from '#libs/kube/resources';
import type { Indexer } from '#libs/kube/store';
import { hostsOf } from '#libs/translate/ingress';
import { isOwnedBy } from '#libs/translate/ownership';
import { Refusal } from '#libs/translate/refusal';
import { NotYet } from './kind.ts';
import type { Session } from './session.ts';
import type { Watch } from './watches.ts';

/** The operator's own too. */
export const ALL_INGRESSES: Watch<Ingress> = { resource: INGRESSES };

const wildcardFor = (host: string): string => host.replace(/^[^.]*/, '*');

/** A host is found under its own name, and by a wildcard that covers it. */
const entriesFor = (host: string): string[] => [host, `under ${wildcardFor(host)}`];
const rivalsOf = (host: string): string[] => (host.startsWith('*') ? [`under ${host}`] : [host, wildcardFor(host)]);
const byHost: Indexer<Ingress> = (ingress) => hostsOf(ingress).flatMap(entriesFor);

/** A host belongs to the cluster that had it first, for as long as it has an Ingress for it. */
export function requireFreeHosts(session: Session, hosts: string[]): void {
  const all = session.shared(ALL_INGRESSES);
  const isForeign = (entry: string): boolean =>
    all.by(byHost, entry).some((holder) => !isOwnedBy(holder, session.scope));
  const taken = hosts.find((host) => rivalsOf(host).some(isForeign));
  if (taken) throw new Refusal(`The host "${taken}" is in use outside this cluster. Choose another.`);
}

/** Runs `write` with the hosts kept from every other cluster, until each worker's watch shows what it wrote. */
export async function holdingHosts(session: Session, hosts: string[], write: () => Promise<Ingress>): Promise<Ingress> {
  const { syncer, scope } = session;
  requireFreeHosts(session, hosts);
  if (
    hosts.length > 0 &&
    !(await claimHosts(syncer.database, scope.clusterId, hosts.flatMap(entriesFor), hosts.flatMap(rivalsOf)))
  ) {
    throw new NotYet('Another cluster is taking one of its hosts');
  }
  const written = await write();
  session.shared(ALL_INGRESSES).remember(written);
  return written;
}
