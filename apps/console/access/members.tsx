import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Member } from '#libs/contract/members';
import { allPages, api, bodyOf } from '../api/client.ts';
import { rolesIn, useMe } from '../api/me.ts';
import { Action } from '../ui/action.tsx';
import { Input, RoleSelect, Select, type Entries } from '../ui/fields.tsx';
import { Time } from '../ui/format.tsx';
import { Card } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { byId, LoadedTable } from '../ui/table.tsx';

const list = (tenant?: string): Promise<Member[]> =>
  allPages((query) =>
    tenant
      ? api.GET('/v1/tenants/{tenant}/members', { params: { path: { tenant }, query } })
      : api.GET('/v1/administrators', { params: { query } }),
  );

function add(entries: Entries, tenant?: string): Promise<Member> {
  const body = { kind: entries.text('kind') as Member['kind'], subject: entries.text('subject') };
  return bodyOf(
    tenant
      ? api.POST('/v1/tenants/{tenant}/members', {
          params: { path: { tenant } },
          body: { ...body, role: entries.role },
        })
      : api.POST('/v1/administrators', { body }),
  );
}

const changeRole = ({ role }: Entries, id: string, tenant: string): Promise<Member> =>
  bodyOf(api.PATCH('/v1/tenants/{tenant}/members/{id}', { params: { path: { tenant, id } }, body: { role } }));

const remove = (id: string, tenant?: string): Promise<unknown> =>
  bodyOf(
    tenant
      ? api.DELETE('/v1/tenants/{tenant}/members/{id}', { params: { path: { tenant, id } } })
      : api.DELETE('/v1/administrators/{id}', { params: { path: { id } } }),
  );

/** A tenant's members, or without one the platform's administrators. */
export function Members({ tenant }: { tenant?: string }): ReactNode {
  const roles = rolesIn(useMe(), tenant);
  const isAdmin = roles.includes('admin');
  const members = useQuery({ queryKey: ['members', tenant], queryFn: () => list(tenant) });
  const noun = tenant ? 'member' : 'administrator';
  const actions = ({ id, subject, role }: Member): ReactNode => (
    <>
      {tenant && (
        <Action label="Change role" title={`Role of ${subject}`} run={(entries) => changeRole(entries, id, tenant)}>
          <RoleSelect roles={roles} initial={role} />
          <p className="muted">Their keys and kubeconfigs that are above the new role stop working.</p>
        </Action>
      )}
      <Action label="Remove" title={`Remove ${subject}?`} kind="danger" run={() => remove(id, tenant)}>
        <p>The keys and kubeconfigs that they issued stop working too.</p>
      </Action>
    </>
  );
  return (
    <Card
      title="Users and groups"
      about="They sign in through your identity provider."
      actions={
        isAdmin && (
          <Action label={`Add ${noun}`} title={`Add ${noun}`} verb="Add" run={(entries) => add(entries, tenant)}>
            <Input
              label="Name"
              name="subject"
              required
              hint="As ID tokens give it. For a user, usually an email address"
            />
            <Select label="Kind" name="kind">
              <option>user</option>
              <option>group</option>
            </Select>
            {tenant && <RoleSelect roles={roles} />}
          </Action>
        )
      }
    >
      <LoadedTable
        from={members}
        keyOf={byId}
        columns={{
          Name: ({ subject }) => <strong>{subject}</strong>,
          Kind: ({ kind }) => kind,
          Role: ({ role }) => role,
          Added: ({ createdAt }) => <Time at={createdAt} />,
        }}
        actions={isAdmin ? actions : undefined}
        empty={<Empty title={`No ${noun}s yet`}>Until there are some, access is by API key.</Empty>}
      />
    </Card>
  );
}
