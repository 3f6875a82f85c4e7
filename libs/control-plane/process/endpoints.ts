import { isIPv6 } from 'node:net';
import { isLoopback } from '#libs/domain/addresses';
import { systemNamespace } from '#libs/domain/names';
import { OUR_DOMAIN, ownerLabels } from '#libs/domain/ownership';
import { ENDPOINT_SLICES } from '#libs/kube/resources';
import { MANAGED_BY_LABEL, SERVICE_NAME_LABEL } from '#libs/translate/endpoint-slice';
import { SYSTEM_PORTS, type SystemService } from '#libs/translate/service';
import type { SystemObjects } from '../system-objects.ts';

export type Ports = { apiPort: number; dnsPort: number };

/** Leads a cluster's own Services to its programs on this machine. */
export async function publishEndpoints(
  system: SystemObjects,
  clusterId: string,
  host: string,
  ports: Ports,
): Promise<void> {
  // No pod could reach it there, and no endpoint may name it.
  if (isLoopback(host)) return;
  const owner = ownerLabels({ installationId: system.installationId, clusterId });
  const publish = (name: SystemService, port: number): Promise<unknown> =>
    system.ensure(ENDPOINT_SLICES, {
      metadata: {
        name,
        namespace: systemNamespace(clusterId),
        labels: { ...owner, [SERVICE_NAME_LABEL]: name, [MANAGED_BY_LABEL]: OUR_DOMAIN },
      },
      addressType: isIPv6(host) ? 'IPv6' : 'IPv4',
      endpoints: [{ addresses: [host], conditions: { ready: true } }],
      ports: SYSTEM_PORTS[name].map((each) => ({ ...each, port })),
    });
  await Promise.all([publish('api', ports.apiPort), publish('dns', ports.dnsPort)]);
}
