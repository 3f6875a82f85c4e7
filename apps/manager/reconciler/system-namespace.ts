import { isIPv6 } from 'node:net';
import type { ControlPlane } from '#libs/control-plane/driver';
import type { ClusterNetwork } from '#libs/db/cluster-record';
import type { KubeClient } from '#libs/kube/client';
import type { Metadata } from '#libs/kube/objects';
import { ENDPOINT_SLICES, NAMESPACES, SERVICES } from '#libs/kube/resources';
import { isLoopback } from '#libs/translate/addresses';
import { MANAGED_BY_LABEL, SERVICE_NAME_LABEL } from '#libs/translate/endpoint-slice';
import { systemNamespace } from '#libs/translate/names';
import { POD_SECURITY_LABELS } from '#libs/translate/namespace';
import { isOwnedBy, OUR_DOMAIN, ownerLabels, type Owner } from '#libs/translate/ownership';
import { SYSTEM_PORTS, type SystemService } from '#libs/translate/service';
import { serviceCidrOf } from './service-cidr.ts';

function metadataOf(name: SystemService, owner: Owner, labels?: Metadata['labels']): Metadata {
  return { name, namespace: systemNamespace(owner.clusterId), labels: { ...ownerLabels(owner), ...labels } };
}

/**
 * Makes the super namespace with the Services by which pods reach their API server and DNS. Given the `known`
 * network, it asks for the same addresses again.
 */
export async function ensureNetwork(
  host: KubeClient,
  owner: Owner,
  known: ClusterNetwork | null,
): Promise<ClusterNetwork> {
  const name = systemNamespace(owner.clusterId);
  const existing = await host.get(NAMESPACES, { name });
  if (existing && !isOwnedBy(existing, owner)) throw new Error(`The super cluster's namespace ${name} is not ours`);
  if (!existing) {
    await host.create(NAMESPACES, { metadata: { name, labels: { ...ownerLabels(owner), ...POD_SECURITY_LABELS } } });
  }
  const allocate = async (service: SystemService, clusterIP: string | undefined): Promise<string> => {
    const wanted = { metadata: metadataOf(service, owner), spec: { clusterIP, ports: SYSTEM_PORTS[service] } };
    return (await host.apply(SERVICES, wanted)).spec.clusterIP ?? '';
  };
  const [serviceCidr, apiIp, dnsIp] = await Promise.all([
    known?.serviceCidr ?? serviceCidrOf(host, name),
    allocate('api', known?.apiIp),
    allocate('dns', known?.dnsIp),
  ]);
  return { serviceCidr, apiIp, dnsIp };
}

/** Leads those Services to the control plane. */
export async function publishEndpoints(
  host: KubeClient,
  owner: Owner,
  address: ControlPlane['address'],
): Promise<void> {
  // No pod could reach it there, and no endpoint may name it.
  if (isLoopback(address.host)) return;
  const publish = (service: SystemService, port: number): Promise<unknown> =>
    host.apply(ENDPOINT_SLICES, {
      metadata: metadataOf(service, owner, { [SERVICE_NAME_LABEL]: service, [MANAGED_BY_LABEL]: OUR_DOMAIN }),
      addressType: isIPv6(address.host) ? 'IPv6' : 'IPv4',
      endpoints: [{ addresses: [address.host], conditions: { ready: true } }],
      ports: SYSTEM_PORTS[service].map((each) => ({ ...each, port })),
    });
  await Promise.all([publish('api', address.apiPort), publish('dns', address.dnsPort)]);
}
