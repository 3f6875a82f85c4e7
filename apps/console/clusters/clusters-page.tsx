import type { ReactNode } from 'react';
import { useTenants } from '../api/lists.ts';
import { CreateTenant } from '../tenants/create-tenant.tsx';
import { NoTenants } from '../tenants/no-tenants.tsx';
import { PageHeader } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { ClusterList } from './cluster-list.tsx';
import { CreateCluster } from './create-cluster.tsx';

export function ClustersPage(): ReactNode {
  const tenants = useTenants();
  const hasNone = tenants.data?.length === 0;
  return (
    <>
      <PageHeader title="Clusters" about="Across all your tenants, as they are now.">
        {hasNone ? <CreateTenant /> : <CreateCluster tenants={tenants.data ?? []} />}
      </PageHeader>
      {hasNone ? (
        <div className="card">
          <Loaded from={tenants}>{() => <NoTenants />}</Loaded>
        </div>
      ) : (
        <ClusterList />
      )}
    </>
  );
}
