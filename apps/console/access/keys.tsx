import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { ApiKey, NewApiKey } from '#libs/contract/keys';
import { allPages, api, bodyOf } from '../api/client.ts';
import { rolesIn, useMe } from '../api/me.ts';
import { Action } from '../ui/action.tsx';
import { DURATION_HINT, Input, RoleSelect, type Entries } from '../ui/fields.tsx';
import { Time } from '../ui/format.tsx';
import { Card } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { byId, LoadedTable } from '../ui/table.tsx';

const list = (tenant?: string): Promise<ApiKey[]> =>
  allPages((query) =>
    tenant
      ? api.GET('/v1/tenants/{tenant}/keys', { params: { path: { tenant }, query } })
      : api.GET('/v1/keys', { params: { query } }),
  );

function issue(entries: Entries, tenant?: string): Promise<NewApiKey> {
  const body = { name: entries.text('name'), ttl: entries.text('ttl') };
  return bodyOf(
    tenant
      ? api.POST('/v1/tenants/{tenant}/keys', { params: { path: { tenant } }, body: { ...body, role: entries.role } })
      : api.POST('/v1/keys', { body }),
  );
}

const revoke = (id: string, tenant?: string): Promise<unknown> =>
  bodyOf(
    tenant
      ? api.DELETE('/v1/tenants/{tenant}/keys/{id}', { params: { path: { tenant, id } } })
      : api.DELETE('/v1/keys/{id}', { params: { path: { id } } }),
  );

const showSecret = ({ key }: NewApiKey): ReactNode => (
  <Input
    label="Your new key"
    name="key"
    hint="Copy it now. It is not shown again."
    className="mono"
    value={key}
    readOnly
    autoFocus
    onFocus={(event) => event.target.select()}
  />
);

/** A tenant's keys, or without one the platform's. */
export function Keys({ tenant }: { tenant?: string }): ReactNode {
  const roles = rolesIn(useMe(), tenant);
  const keys = useQuery({ queryKey: ['keys', tenant], queryFn: () => list(tenant) });
  return (
    <Card
      title="API keys"
      about="For CI, scripts and the command line."
      actions={
        <Action
          label="New key"
          title="New key"
          verb="Create"
          run={(entries) => issue(entries, tenant)}
          outcome={showSecret}
        >
          <Input label="Name" name="name" required hint="What it is for" />
          {tenant && <RoleSelect roles={roles} initial="edit" />}
          <Input label="Valid for" name="ttl" required defaultValue="90d" hint={DURATION_HINT} />
        </Action>
      }
    >
      <LoadedTable
        from={keys}
        keyOf={byId}
        columns={{
          Name: ({ name }) => <strong>{name}</strong>,
          ID: ({ id }) => <code>{id}</code>,
          Role: ({ role }) => role,
          Created: ({ createdAt }) => <Time at={createdAt} />,
          Expires: ({ expiresAt }) => <Time at={expiresAt} />,
        }}
        actions={({ id, name }) => (
          <Action label="Revoke" title={`Revoke ${name}?`} kind="danger" run={() => revoke(id, tenant)}>
            <p>The key stops working at once, and so do the kubeconfigs that it issued.</p>
          </Action>
        )}
        empty={<Empty title="No keys yet">Give each pipeline a key of its own, so that you can revoke it alone.</Empty>}
      />
    </Card>
  );
}
