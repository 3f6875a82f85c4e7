import type { KubeObject } from '#libs/kube/objects';
import type { Indexer } from '#libs/kube/store';
import type { Watch } from '../engine/watches.ts';

const wildcardFor = (host: string): string => host.replace(/^[^.]*/, '*');

/** A host is found under its own name, and by a wildcard that covers it. */
export const entriesFor = (host: string): string[] => [host, `under ${wildcardFor(host)}`];
export const rivalsOf = (host: string): string[] =>
  host.startsWith('*') ? [`under ${host}`] : [host, wildcardFor(host)];

/** All objects of one kind in the super cluster, and the way to find them by host. */
export interface HostHolders<T extends KubeObject = KubeObject> {
  watch: Watch<T>;
  index: Indexer<T>;
}

export const hostHolders = <T extends KubeObject>(
  watch: Watch<T>,
  hostsIn: (object: T) => string[],
): HostHolders<T> => ({
  watch,
  index: (object) => hostsIn(object).flatMap(entriesFor),
});
