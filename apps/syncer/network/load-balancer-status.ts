import { keyOf, type Ingress, type Service } from '#libs/kube/objects';
import type { Reflector } from '#libs/kube/reflector';
import { copyStatusUp } from '../engine/copied-kind.ts';

/** Shows a copy's address, and later its loss. Where the super cluster gives none, the tenant's own controller may. */
export function addressReporter<T extends Service | Ingress>(
  sources: Reflector<T>,
): (source: T, copy: T) => Promise<void> {
  const shown = new Set<string>();
  sources.onChange(({ metadata }, { current }) => current ?? shown.delete(keyOf(metadata)));
  return async (source, { status }) => {
    const key = keyOf(source.metadata);
    const hasAddress = Boolean(status?.loadBalancer?.ingress?.length);
    if (hasAddress) shown.add(key);
    if (shown.has(key)) await copyStatusUp(sources, source, { ...source.status, loadBalancer: status?.loadBalancer });
    if (!hasAddress) shown.delete(key);
  };
}
