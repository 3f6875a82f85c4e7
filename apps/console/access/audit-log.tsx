import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode, type SubmitEvent } from 'react';
import type { AuditEvent } from '#libs/contract/audit';
import type { Page } from '#libs/contract/common';
import { api, bodyOf } from '../api/client.ts';
import { Badge } from '../ui/badge.tsx';
import { Entries } from '../ui/fields.tsx';
import { showMoment } from '../ui/format.tsx';
import { Card } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { byId, LoadedTable, Stacked } from '../ui/table.tsx';

interface Filters {
  actor?: string;
  cluster?: string;
}

function read(filters: Filters, after: string | undefined, tenant?: string): Promise<Page<AuditEvent>> {
  const query = { ...filters, after, limit: 50 };
  return bodyOf(
    tenant
      ? api.GET('/v1/tenants/{tenant}/audit', { params: { path: { tenant }, query } })
      : api.GET('/v1/audit', { params: { query } }),
  );
}

/** A tenant's audit log, or without one the whole of it. */
export function AuditLog({ tenant }: { tenant?: string }): ReactNode {
  const [filters, setFilters] = useState<Filters>({});
  // Where each page after the first begins, up to the one on screen.
  const [cursors, setCursors] = useState<string[]>([]);
  const after = cursors.at(-1);
  const log = useQuery({
    queryKey: ['audit', tenant, filters, after],
    queryFn: () => read(filters, after, tenant),
    placeholderData: keepPreviousData,
  });
  const next = log.data?.next;
  const filter = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const entries = new Entries(event.currentTarget);
    setFilters({ actor: entries.optional('actor'), cluster: entries.optional('cluster') });
    setCursors([]);
  };
  return (
    <Card
      title="Requests"
      about="Newest first."
      actions={
        <form className="row" onSubmit={filter}>
          <input name="actor" aria-label="Actor" placeholder="Actor, in full" />
          <input name="cluster" aria-label="Cluster" placeholder="Cluster" />
          <button>Filter</button>
        </form>
      }
    >
      <LoadedTable
        from={{ data: log.data?.items, error: log.error, refetch: log.refetch }}
        keyOf={byId}
        columns={{
          Time: ({ at }) => <time dateTime={at}>{showMoment(at)}</time>,
          Actor: ({ actor, source, address }) => <Stacked note={`${source} ${address}`}>{actor}</Stacked>,
          Where: (event) => [!tenant && event.tenant, event.cluster].filter(Boolean).join('/') || '–',
          Request: ({ action, path, detail }) => (
            <Stacked note={detail}>
              <code>{`${action} ${path}`}</code>
            </Stacked>
          ),
          Status: ({ status }) => <Badge tone={status > 0 && status < 400 ? 'good' : 'bad'}>{String(status)}</Badge>,
        }}
        empty={<Empty title="Nothing is recorded">Changes through the API and the gateway appear here.</Empty>}
      />
      {(after ?? next) && (
        <footer>
          <button disabled={!after} onClick={() => setCursors(cursors.slice(0, -1))}>
            Newer
          </button>
          <button disabled={!next} onClick={() => next && next !== after && setCursors([...cursors, next])}>
            Older
          </button>
        </footer>
      )}
    </Card>
  );
}
