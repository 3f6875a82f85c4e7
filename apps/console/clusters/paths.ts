import type { Cluster } from '#libs/contract/clusters';

type Named = Pick<Cluster, 'tenant' | 'name'>;

export const pageOfTenant = (tenant: string): string => `/tenants/${tenant}`;

export const pageOfCluster = ({ tenant, name }: Named): string => `${pageOfTenant(tenant)}/clusters/${name}`;

/** What the API's routes name a cluster by. */
export const pathOf = ({ tenant, name }: Named): { tenant: string; cluster: string } => ({ tenant, cluster: name });
