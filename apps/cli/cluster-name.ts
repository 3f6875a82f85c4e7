import { InvalidArgumentError } from 'commander';

export interface ClusterName {
  tenant: string;
  name: string;
}

export function parseClusterName(text: string): ClusterName {
  const [, tenant, name] = /^([^/.]+)\/([^/.]+)$/.exec(text) ?? [];
  if (!tenant || !name) throw new InvalidArgumentError('Name a cluster as TENANT/NAME, such as team-a/dev.');
  return { tenant, name };
}

export const fullName = ({ tenant, name }: ClusterName): string => `${tenant}/${name}`;

export const tenantPath = (tenant: string): string => `/tenants/${encodeURIComponent(tenant)}`;

export const clustersPath = (tenant: string): string => `${tenantPath(tenant)}/clusters`;

export const clusterPath = ({ tenant, name }: ClusterName): string =>
  `${clustersPath(tenant)}/${encodeURIComponent(name)}`;

/** Lists show a snapshot as TENANT/ID. */
export const snapshotId = (text: string, tenant: string): string =>
  text.startsWith(`${tenant}/`) ? text.slice(tenant.length + 1) : text;
