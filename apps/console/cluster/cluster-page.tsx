import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import type { Cluster } from '#libs/contract/clusters';
import { live } from '../api/live-clusters.ts';
import { useStore } from '../api/store.ts';
import { pageOfCluster, pageOfTenant } from '../clusters/paths.ts';
import { Badge } from '../ui/badge.tsx';
import { NotFound } from '../ui/not-found.tsx';
import { PageHeader } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Tabbed } from '../ui/tabbed.tsx';
import { Usage } from '../usage/usage.tsx';
import { ClusterActions } from './actions.tsx';
import { Events, Namespaces, Pods } from './contents.tsx';
import { Kubeconfigs } from './kubeconfigs.tsx';
import { Operations } from './operations.tsx';
import { Overview } from './overview.tsx';
import { Progress } from './progress.tsx';
import { Snapshots } from './snapshots.tsx';

function ClusterView({ cluster }: { cluster: Cluster }): ReactNode {
  const { name, tenant, phase, description, createdAt } = cluster;
  return (
    <>
      <PageHeader
        title={name}
        trail={[
          ['Tenants', '/tenants'],
          [tenant, pageOfTenant(tenant)],
        ]}
        badge={<Badge>{phase}</Badge>}
        about={description}
      >
        {phase !== 'Deleting' && <ClusterActions cluster={cluster} />}
      </PageHeader>
      <Progress cluster={cluster} />
      <Tabbed
        base={pageOfCluster(cluster)}
        tabs={{
          Overview: <Overview cluster={cluster} />,
          Pods: <Pods cluster={cluster} />,
          Events: <Events cluster={cluster} />,
          Namespaces: <Namespaces cluster={cluster} />,
          Usage: <Usage tenant={tenant} cluster={name} since={createdAt} />,
          Kubeconfigs: <Kubeconfigs cluster={cluster} />,
          Snapshots: <Snapshots cluster={cluster} />,
          Operations: <Operations cluster={cluster} />,
        }}
      />
    </>
  );
}

export function ClusterPage(): ReactNode {
  const wanted = useParams();
  const { clusters: data, error } = useStore(live);
  return (
    <Loaded from={{ data, error }}>
      {(clusters) => {
        const cluster = clusters.find(({ tenant, name }) => tenant === wanted.tenant && name === wanted.cluster);
        return cluster ? (
          <ClusterView key={cluster.id} cluster={cluster} />
        ) : (
          <NotFound what={`cluster "${wanted.cluster}"`} />
        );
      }}
    </Loaded>
  );
}
