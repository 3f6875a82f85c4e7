import type { Service } from '#libs/kube/objects';
import { OUR_DOMAIN } from '#libs/translate/ownership';
import { systemAddress, translateService } from '#libs/translate/service';
import { allocationOf } from '#libs/translate/service-allocation';
import { copiedKind, copyStatusUp } from '../copied-kind.ts';
import { SERVICES } from '../watches.ts';

/** On a copy that the Service hook wrote for a request that the virtual cluster may yet refuse. */
export const RESERVED_UNTIL = `${OUR_DOMAIN}/reserved-until`;

export const services = copiedKind(SERVICES, (session, enqueue) => {
  const sources = session.watch(SERVICES);
  return {
    holds(key, source, copy): boolean {
      const afterMs = Date.parse(copy?.metadata.annotations?.[RESERVED_UNTIL] ?? '') - Date.now();
      const awaited = copy !== undefined && afterMs > 0 && (!source || allocationOf(source) !== allocationOf(copy));
      if (awaited) enqueue(key, { afterMs });
      return awaited;
    },
    translate(source): Service | undefined {
      return systemAddress(source.metadata, session.cluster.network)
        ? undefined
        : translateService(source, session.scope);
    },
    async copyUp(source, { status }): Promise<void> {
      // With a class that nothing in the super cluster serves, the status is for the tenant's own controller to write.
      if (source.spec.loadBalancerClass && !status?.loadBalancer?.ingress) return;
      await copyStatusUp(sources, source, { ...source.status, loadBalancer: status?.loadBalancer });
    },
  };
});
