import type { Ingress } from '#libs/kube/objects';
import { INGRESSES } from '#libs/kube/resources';
import type { Indexer } from '#libs/kube/store';
import { hostsOf } from '#libs/translate/ingress';
import { isOwnedBy } from '#libs/translate/ownership';
import { Refusal } from '#libs/translate/refusal';
import type { Session } from './session.ts';
import type { Watch } from './watches.ts';

/** The operator's own too. */
export const ALL_INGRESSES: Watch<Ingress> = { resource: INGRESSES };

const wildcardFor = (host: string): string => host.replace(/^[^.]*/, '*');

/** A host is found under its own name, and by a wildcard that covers it. */
const entriesFor = (host: string): string[] => [host, `under ${wildcardFor(host)}`];
const rivalsOf = (host: string): string[] => (host.startsWith('*') ? [`under ${host}`] : [host, wildcardFor(host)]);
const byHost: Indexer<Ingress> = (ingress) => hostsOf(ingress).flatMap(entriesFor);

/** The clusters that are writing an Ingress which the watch may not show yet, by entry. */
const claims = new Map<string, Set<{ clusterId: string }>>();

/** A host belongs to the cluster that had it first, for as long as it has an Ingress for it. */
export function requireFreeHosts(session: Session, hosts: string[]): void {
  const all = session.shared(ALL_INGRESSES);
  const isForeign = (entry: string): boolean =>
    all.by(byHost, entry).some((holder) => !isOwnedBy(holder, session.scope)) ||
    (claims
      .get(entry)
      ?.values()
      .some(({ clusterId }) => clusterId !== session.scope.clusterId) ??
      false);
  const taken = hosts.find((host) => rivalsOf(host).some(isForeign));
  if (taken) throw new Refusal(`The host "${taken}" is in use outside this cluster. Choose another.`);
}

/** Runs `write` with the hosts kept from every other cluster, until the watch shows what it wrote. */
export async function holdingHosts(session: Session, hosts: string[], write: () => Promise<Ingress>): Promise<Ingress> {
  requireFreeHosts(session, hosts);
  const claim = { clusterId: session.scope.clusterId };
  const entries = hosts.flatMap(entriesFor);
  for (const entry of entries) claims.set(entry, (claims.get(entry) ?? new Set<typeof claim>()).add(claim));
  try {
    const written = await write();
    session.shared(ALL_INGRESSES).remember(written);
    return written;
  } finally {
    for (const entry of entries)
      if (claims.get(entry)?.delete(claim) && claims.get(entry)?.size === 0) claims.delete(entry);
  }
}
