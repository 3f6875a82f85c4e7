import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Cluster } from '#libs/contract/clusters';
import { allPages, api } from '../api/client.ts';
import { pathOf } from '../clusters/paths.ts';
import { Badge } from '../ui/badge.tsx';
import { Time } from '../ui/format.tsx';
import { Card } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { LoadedTable, Stacked } from '../ui/table.tsx';

const ASLEEP = (
  <Empty title="The cluster is asleep">Looking at it here does not wake it. A call by kubectl does.</Empty>
);

export function Pods({ cluster }: { cluster: Cluster }): ReactNode {
  const params = { path: pathOf(cluster) };
  const pods = useQuery({
    queryKey: ['pods', cluster.id, cluster.phase],
    queryFn: () => allPages(() => api.GET('/v1/tenants/{tenant}/clusters/{cluster}/pods', { params })),
  });
  const none = <Empty title="No pods">Download a kubeconfig, and deploy something with kubectl or Helm.</Empty>;
  return (
    <Card title="Pods" about="In all namespaces.">
      <LoadedTable
        from={pods}
        keyOf={({ namespace, name }) => `${namespace}/${name}`}
        columns={{
          Name: ({ name }) => <strong>{name}</strong>,
          Namespace: ({ namespace }) => namespace,
          Status: ({ status, phase }) => (
            <Badge tone={status === phase || phase === 'Succeeded' ? undefined : 'busy'}>{status}</Badge>
          ),
          Ready: ({ ready, containers }) => `${ready}/${containers}`,
          Restarts: ({ restarts }) => restarts,
          Created: ({ createdAt }) => <Time at={createdAt} />,
        }}
        empty={cluster.phase === 'Sleeping' ? ASLEEP : none}
      />
    </Card>
  );
}

export function Events({ cluster }: { cluster: Cluster }): ReactNode {
  const params = { path: pathOf(cluster) };
  const events = useQuery({
    queryKey: ['events', cluster.id, cluster.phase],
    queryFn: () => allPages(() => api.GET('/v1/tenants/{tenant}/clusters/{cluster}/events', { params })),
  });
  const none = <Empty title="No events">Kubernetes has reported nothing lately.</Empty>;
  return (
    <Card title="Events" about="Newest first.">
      <LoadedTable
        from={events}
        keyOf={(_event, index) => String(index)}
        columns={{
          Type: ({ type }) => <Badge>{type}</Badge>,
          Reason: ({ reason, message }) => <Stacked note={message}>{reason}</Stacked>,
          Object: ({ object, namespace }) => (
            <Stacked note={namespace}>
              <strong>{object}</strong>
            </Stacked>
          ),
          Count: ({ count }) => count,
          'Last seen': ({ lastSeen }) => <Time at={lastSeen} />,
        }}
        empty={cluster.phase === 'Sleeping' ? ASLEEP : none}
      />
    </Card>
  );
}

export function Namespaces({ cluster }: { cluster: Cluster }): ReactNode {
  const path = pathOf(cluster);
  const namespaces = useQuery({
    queryKey: ['namespaces', cluster.id],
    queryFn: () =>
      allPages((query) => api.GET('/v1/tenants/{tenant}/clusters/{cluster}/namespaces', { params: { path, query } })),
  });
  return (
    <Card title="Namespace map" about="Where the pods of each namespace really run.">
      <LoadedTable
        from={namespaces}
        keyOf={({ name }) => name}
        columns={{
          'In this cluster': ({ name }) => <strong>{name}</strong>,
          'In the super cluster': ({ superName }) => <code>{superName}</code>,
        }}
        empty={<Empty title="No namespace is mapped yet">Each appears here once it has been synced.</Empty>}
      />
    </Card>
  );
}
