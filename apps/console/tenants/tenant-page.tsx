import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import type { Tenant } from '#libs/contract/tenants';
import { AuditLog } from '../access/audit-log.tsx';
import { Keys } from '../access/keys.tsx';
import { Members } from '../access/members.tsx';
import { api, bodyOf } from '../api/client.ts';
import { useTenants } from '../api/lists.ts';
import { useMay, useMe } from '../api/me.ts';
import { ClusterList } from '../clusters/cluster-list.tsx';
import { CreateCluster } from '../clusters/create-cluster.tsx';
import { pageOfTenant } from '../clusters/paths.ts';
import { Action } from '../ui/action.tsx';
import { Checkbox, type Entries } from '../ui/fields.tsx';
import { NotFound } from '../ui/not-found.tsx';
import { PageHeader } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Tabbed } from '../ui/tabbed.tsx';
import { Usage } from '../usage/usage.tsx';

function TenantView({ tenant }: { tenant: Tenant }): ReactNode {
  const { name } = tenant;
  const isAdmin = useMay('admin', name);
  const navigate = useNavigate();
  const remove = async (entries: Entries): Promise<void> => {
    const params = { path: { tenant: name }, query: { purge: String(entries.isChecked('purge')) } };
    await bodyOf(api.DELETE('/v1/tenants/{tenant}', { params }));
    await navigate('/tenants');
  };
  return (
    <>
      <PageHeader title={name} trail={[['Tenants', '/tenants']]}>
        {useMe().platform && (
          <Action label="Delete tenant" title={`Delete ${name}?`} kind="danger" confirmBy={name} run={remove}>
            <p>Its members and keys go with it. Its clusters must be deleted first.</p>
            <Checkbox name="purge" label="Also destroy its snapshots and retained volumes" />
          </Action>
        )}
        <CreateCluster tenants={[tenant]} />
      </PageHeader>
      <Tabbed
        base={pageOfTenant(name)}
        tabs={{
          Clusters: <ClusterList tenant={name} />,
          Usage: <Usage tenant={name} since={tenant.createdAt} />,
          Members: <Members tenant={name} />,
          Keys: isAdmin && <Keys tenant={name} />,
          Audit: isAdmin && <AuditLog tenant={name} />,
        }}
      />
    </>
  );
}

export function TenantPage(): ReactNode {
  const { tenant: wanted } = useParams();
  return (
    <Loaded from={useTenants()}>
      {(tenants) => {
        const tenant = tenants.find(({ name }) => name === wanted);
        return tenant ? <TenantView tenant={tenant} /> : <NotFound what={`tenant "${wanted}"`} />;
      }}
    </Loaded>
  );
}
