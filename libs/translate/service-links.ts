import { superNamespace } from '#libs/domain/names';
import { ownerLabels, type Owner } from '#libs/domain/ownership';
import type { ConfigMap, Service } from '#libs/kube/objects';
import { NAMESPACE_ANNOTATION } from './metadata.ts';
import { API_SERVICE, hasClusterIp } from './service.ts';

// Service variables reach a container as its first `envFrom`. As on a real node, they are then read when it starts,
// `$(VAR)` expands them, and both the user's `env` and `envFrom` win over them.
export const API_LINKS = 'vcm-api-links';
export const SERVICE_LINKS = 'vcm-service-links';

const byName = (one: Service, other: Service): number => (one.metadata.name < other.metadata.name ? -1 : 1);
const variableName = (name: string): string => name.toUpperCase().replaceAll('-', '_');

function variablesOf({ metadata, spec: { clusterIP = '', ports = [] } }: Service): [string, string][] {
  const prefix = variableName(metadata.name);
  const host = clusterIP.includes(':') ? `[${clusterIP}]` : clusterIP;
  const variables: [string, string][] = [[`${prefix}_SERVICE_HOST`, clusterIP]];
  for (const [index, { name, port, protocol = 'TCP' }] of ports.entries()) {
    const url = `${protocol.toLowerCase()}://${host}:${port}`;
    const link = `${prefix}_PORT_${port}_${protocol}`;
    if (index === 0) variables.push([`${prefix}_SERVICE_PORT`, `${port}`], [`${prefix}_PORT`, url]);
    if (name) variables.push([`${prefix}_SERVICE_PORT_${variableName(name)}`, `${port}`]);
    variables.push([link, url], [`${link}_PROTO`, protocol.toLowerCase()]);
    variables.push([`${link}_PORT`, `${port}`], [`${link}_ADDR`, clusterIP]);
  }
  return variables;
}

export function linksConfigMap(
  { name, namespace }: { name: string; namespace: string },
  services: Service[],
  apiIp: string,
  owner: Owner,
): ConfigMap {
  const api = { metadata: API_SERVICE, spec: { clusterIP: apiIp, ports: [{ name: 'https', port: 443 }] } };
  const linked = [api, ...(name === SERVICE_LINKS ? services.filter(hasClusterIp).sort(byName) : [])];
  return {
    metadata: {
      name,
      namespace: superNamespace(owner.clusterId, namespace),
      labels: ownerLabels(owner),
      annotations: { [NAMESPACE_ANNOTATION]: namespace },
    },
    data: Object.fromEntries(linked.flatMap(variablesOf)),
  };
}
