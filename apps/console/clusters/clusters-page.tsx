import type { ReactNode } from 'react';
import { useTenants } from '../api/lists.ts';
import { CreateTenant } from '../tenants/create-tenant.tsx';
import { NoTenants } from '../tenants/no-tenants.tsx';
import { PageHeader } from '../ui/page.tsx';
import { ClusterList } from './cluster-list.tsx';
import { CreateCluster } from './create-cluster.tsx';

export function ClustersPage(): ReactNode {
  const { data: tenants } = useTenants();
  const hasNone = tenants?.length === 0;
  return (
    <>
      <PageHeader title="Clusters" about="Those of all your tenants.">
        {hasNone ? <CreateTenant /> : <CreateCluster tenants={tenants ?? []} />}
      </PageHeader>
      {hasNone ? (
        <div className="card">
          <NoTenants />
        </div>
      ) : (
        <ClusterList />
      )}
    </>
  );
}
