import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useTenants } from '../api/lists.ts';
import { live } from '../api/live-clusters.ts';
import { rolesIn, useMe } from '../api/me.ts';
import { useStore } from '../api/store.ts';
import { pageOfTenant } from '../clusters/paths.ts';
import { showBytes, showCount, showNumber, Time } from '../ui/format.tsx';
import { PageHeader } from '../ui/page.tsx';
import { byId, LoadedTable } from '../ui/table.tsx';
import { CreateTenant } from './create-tenant.tsx';
import { NoTenants } from './no-tenants.tsx';

export function TenantsPage(): ReactNode {
  const me = useMe();
  const clusters = Map.groupBy(useStore(live).clusters ?? [], ({ tenant }) => tenant);
  return (
    <>
      <PageHeader title="Tenants" about="Each team has its own members, budget and clusters.">
        <CreateTenant />
      </PageHeader>
      <div className="card">
        <LoadedTable
          from={useTenants()}
          keyOf={byId}
          columns={{
            Name: ({ name }) => <Link to={pageOfTenant(name)}>{name}</Link>,
            Clusters: ({ name, budget }) =>
              `${showNumber(clusters.get(name)?.length ?? 0)} of ${showNumber(budget.clusters)}`,
            Running: ({ name }) => clusters.get(name)?.filter(({ phase }) => phase === 'Running').length ?? 0,
            Budget: ({ budget }) => `${showCount(budget.cpu, 'core')}, ${showBytes(budget.memory)}`,
            'Your role': ({ name }) => rolesIn(me, name).at(-1),
            Created: ({ createdAt }) => <Time at={createdAt} />,
          }}
          empty={<NoTenants />}
        />
      </div>
    </>
  );
}
