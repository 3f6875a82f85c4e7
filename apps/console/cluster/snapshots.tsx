import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Cluster } from '#libs/contract/clusters';
import type { Snapshot } from '#libs/contract/snapshots';
import { allPages, api, bodyOf } from '../api/client.ts';
import { useMay } from '../api/me.ts';
import { pathOf } from '../clusters/paths.ts';
import { Action, useChange } from '../ui/action.tsx';
import { Badge } from '../ui/badge.tsx';
import { showBytes, showCount, showMoment, Time } from '../ui/format.tsx';
import { Card } from '../ui/page.tsx';
import { Alert, Empty } from '../ui/states.tsx';
import { byId, LoadedTable, Stacked } from '../ui/table.tsx';

const ALL = '/v1/tenants/{tenant}/clusters/{cluster}/snapshots';

function SnapshotActions({
  cluster,
  snapshot: { id, state, createdAt },
}: {
  cluster: Cluster;
  snapshot: Snapshot;
}): ReactNode {
  const { tenant, name } = cluster;
  const restore = (): Promise<unknown> =>
    bodyOf(
      api.POST('/v1/tenants/{tenant}/clusters/{cluster}/restore', {
        params: { path: pathOf(cluster) },
        body: { snapshot: id, discardData: false },
      }),
    );
  const remove = (): Promise<unknown> =>
    bodyOf(api.DELETE('/v1/tenants/{tenant}/snapshots/{id}', { params: { path: { tenant, id } } }));
  return (
    <>
      {state === 'Ready' && (
        <Action label="Restore" title={`Restore ${name}?`} confirmBy={name} run={restore}>
          <p>Its objects go back to how they were at {showMoment(createdAt)}. A safety snapshot is taken first.</p>
        </Action>
      )}
      <Action label="Delete" title="Delete this snapshot?" kind="danger" confirmBy={id} run={remove}>
        <p>It was taken at {showMoment(createdAt)}. This cannot be undone.</p>
      </Action>
    </>
  );
}

export function Snapshots({ cluster }: { cluster: Cluster }): ReactNode {
  const path = pathOf(cluster);
  const [mayEdit, isAdmin] = [useMay('edit', cluster.tenant), useMay('admin', cluster.tenant)];
  const snapshots = useQuery({
    queryKey: ['snapshots', cluster.id],
    queryFn: () => allPages((query) => api.GET(ALL, { params: { path, query } })),
    select: (all) => all.toSorted((a, b) => b.createdAt.localeCompare(a.createdAt)),
    refetchInterval: ({ state }) => (state.data?.some((each) => each.state === 'Pending') ? 1000 : 5000),
  });
  const take = useChange(() => bodyOf(api.POST(ALL, { params: { path } })));
  return (
    <Card
      title="Snapshots"
      about="Each holds the cluster's objects, but not the data in its volumes."
      actions={
        mayEdit && (
          <button disabled={take.isPending} onClick={() => take.mutate()}>
            Take snapshot
          </button>
        )
      }
    >
      {take.error && <Alert>{take.error.message}</Alert>}
      <LoadedTable
        from={snapshots}
        keyOf={byId}
        columns={{
          ID: ({ id, message }) => (
            <Stacked note={message}>
              <code>{id}</code>
            </Stacked>
          ),
          State: ({ state }) => <Badge>{state}</Badge>,
          Reason: ({ reason }) => reason,
          Version: ({ version }) => version,
          Size: ({ objects = 0, bytes }) => (bytes ? `${showCount(objects, 'object')}, ${showBytes(bytes)}` : '–'),
          Taken: ({ createdAt }) => <Time at={createdAt} />,
        }}
        actions={isAdmin ? (snapshot) => <SnapshotActions cluster={cluster} snapshot={snapshot} /> : undefined}
        empty={<Empty title="No snapshots">Take one before a risky change. An upgrade takes its own.</Empty>}
      />
    </Card>
  );
}
