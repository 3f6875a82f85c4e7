import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Cluster } from '#libs/contract/clusters';
import { allPages, api } from '../api/client.ts';
import { pathOf } from '../clusters/paths.ts';
import { Badge } from '../ui/badge.tsx';
import { Time } from '../ui/format.tsx';
import { Card } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { byId, LoadedTable, Stacked } from '../ui/table.tsx';
import { STEPS } from './progress.tsx';

const ALL = '/v1/tenants/{tenant}/clusters/{cluster}/operations';

export function Operations({ cluster }: { cluster: Cluster }): ReactNode {
  const path = pathOf(cluster);
  const operations = useQuery({
    queryKey: ['operations', cluster.id],
    queryFn: () => allPages((query) => api.GET(ALL, { params: { path, query } })),
    refetchInterval: ({ state }) => (state.data?.some((each) => each.state === 'Running') ? 1000 : 5000),
  });
  return (
    <Card title="Operations" about="Its upgrades, restores, copies, rotations, snapshots and sleeps, newest first.">
      <LoadedTable
        from={operations}
        keyOf={byId}
        columns={{
          Operation: ({ kind, version, message }) => (
            <Stacked note={message}>{version ? `${kind} to ${version}` : kind}</Stacked>
          ),
          State: ({ state }) => <Badge tone={state === 'Running' ? 'busy' : undefined}>{state}</Badge>,
          Step: ({ state, step }) => (state === 'Succeeded' ? '–' : STEPS[step]),
          Snapshot: ({ snapshot, safetySnapshot }) => (
            <Stacked note={safetySnapshot && `Safety snapshot ${safetySnapshot}`}>
              {snapshot ? <code>{snapshot}</code> : '–'}
            </Stacked>
          ),
          'Requested by': ({ requestedBy }) => requestedBy,
          Started: ({ startedAt }) => <Time at={startedAt} />,
        }}
        empty={<Empty title="No operations">Nothing has been done to this cluster since it was created.</Empty>}
      />
    </Card>
  );
}
