import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { Service } from '#libs/kube/objects';
import { ENDPOINT_SLICES, ENDPOINTS } from '#libs/kube/resources';
import { MANAGED_BY_LABEL, SERVICE_NAME_LABEL } from '#libs/translate/endpoint-slice';
import { systemAddress, translateService } from '#libs/translate/service';
import { allocationOf } from '#libs/translate/service-allocation';
import { copiedKind } from '../engine/copied-kind.ts';
import type { Session } from '../engine/session.ts';
import { SERVICES } from '../engine/watches.ts';
import { addressReporter } from '../network/load-balancer-status.ts';

/** On a copy that the Service hook wrote for a request that the virtual cluster may yet refuse. */
export const RESERVED_UNTIL = `${OUR_DOMAIN}/reserved-until`;

/** What a selector once found stays routed after it is removed, where the tenant can neither see nor delete it. */
async function deleteLeftoverEndpoints({ host }: Session, { metadata: { namespace, name } }: Service): Promise<void> {
  if (await host.get(ENDPOINTS, { namespace, name })) await host.delete(ENDPOINTS, { namespace, name });
  const labelSelector = `${SERVICE_NAME_LABEL}=${name},${MANAGED_BY_LABEL}!=${OUR_DOMAIN}`;
  for (const { metadata } of await host.list(ENDPOINT_SLICES, { namespace, labelSelector }))
    await host.delete(ENDPOINT_SLICES, metadata);
}

export const services = copiedKind(SERVICES, (session, enqueue) => {
  const reportAddress = addressReporter(session.watch(SERVICES));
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
    async copyUp(source, copy): Promise<void> {
      await reportAddress(source, copy);
      if (!copy.spec.selector) await deleteLeftoverEndpoints(session, copy);
    },
  };
});
