import { OUR_DOMAIN } from '#libs/domain/ownership';
import type { Scope } from '#libs/domain/policy';
import { keyOf, type ObjectRef, type Service } from '#libs/kube/objects';
import { requireProtection } from './annotations.ts';
import { copyMetadata } from './metadata.ts';
import { Refusal } from './refusal.ts';

export const API_SERVICE = { namespace: 'default', name: 'kubernetes' };
export const DNS_SERVICE = { namespace: 'kube-system', name: 'kube-dns' };
export const DNS_LABELS = { 'k8s-app': 'kube-dns' };

export const SYSTEM_PORTS = {
  api: [{ name: 'https', port: 443, protocol: 'TCP' }],
  dns: [
    { name: 'dns', port: 53, protocol: 'UDP' },
    { name: 'dns-tcp', port: 53, protocol: 'TCP' },
  ],
};
export type SystemService = keyof typeof SYSTEM_PORTS;

// Where those Services lead when the control plane runs as pods.
export const SERVES_LABELS = { [`${OUR_DOMAIN}/serves`]: 'api' };
export const POD_PORTS = { api: 6443, dns: 1053 };

/** The addresses at which pods reach their cluster's API server and DNS. */
export interface SystemAddresses {
  apiIp: string;
  dnsIp: string;
}

/** Two Services of a virtual cluster have no copy: they show the addresses of its system namespace. */
export function systemAddress(service: ObjectRef, { apiIp, dnsIp }: SystemAddresses): string | undefined {
  const key = keyOf(service);
  return key === keyOf(API_SERVICE) ? apiIp : key === keyOf(DNS_SERVICE) ? dnsIp : undefined;
}

export const hasClusterIp = ({ spec }: Service): boolean => Boolean(spec.clusterIP) && spec.clusterIP !== 'None';

/** An ExternalName needs only the cluster's DNS. As a copy, it would aim the shared ingress controller anywhere. */
export function translateService(source: Service, scope: Scope): Service | undefined {
  const {
    externalIPs,
    loadBalancerIP,
    ipFamilies: _one,
    ipFamilyPolicy: _other,
    clusterIPs: _all,
    ...spec
  } = source.spec;
  if (externalIPs?.length) {
    throw new Refusal('spec.externalIPs is not allowed: it would take over traffic. Use a LoadBalancer or an Ingress.');
  }
  if (loadBalancerIP) throw new Refusal('spec.loadBalancerIP is not allowed: the shared cluster chooses the address.');
  if (spec.type === 'LoadBalancer') requireProtection(source, scope.policy);
  if (spec.type === 'ExternalName') return undefined;
  return { metadata: copyMetadata(source.metadata, scope), spec: { ...spec, externalName: undefined } };
}
