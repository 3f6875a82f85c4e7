import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { api, bodyOf, queries } from '../api/client.ts';
import { useMe } from '../api/me.ts';
import { pageOfTenant } from '../clusters/paths.ts';
import { Action } from '../ui/action.tsx';
import { NameInput, type Entries } from '../ui/fields.tsx';

export function CreateTenant(): ReactNode {
  const navigate = useNavigate();
  const create = async (entries: Entries): Promise<void> => {
    const { name } = await bodyOf(api.POST('/v1/tenants', { body: { name: entries.text('name') } }));
    await queries.invalidateQueries({ queryKey: ['tenants'] });
    await navigate(pageOfTenant(name));
  };
  return (
    useMe().platform && (
      <Action label="New tenant" title="New tenant" verb="Create" kind="primary" run={create}>
        <NameInput />
      </Action>
    )
  );
}
