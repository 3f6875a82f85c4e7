import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { Template } from '#libs/contract/templates';
import type { Tenant } from '#libs/contract/tenants';
import { api, bodyOf } from '../api/client.ts';
import { useTemplates, useVersions } from '../api/lists.ts';
import { noteCreated } from '../api/live-clusters.ts';
import { rolesIn, useMe } from '../api/me.ts';
import { Action } from '../ui/action.tsx';
import { DURATION_HINT, Input, NameInput, Select, type Entries } from '../ui/fields.tsx';
import { showCount, showDuration } from '../ui/format.tsx';
import { Loaded } from '../ui/states.tsx';
import { pageOfCluster } from './paths.ts';

function summaryOf({ description, version, ttl, addOns }: Template): string {
  return [
    description,
    version && `Kubernetes ${version}`,
    ttl && `lasts ${showDuration(ttl)}`,
    addOns.length > 0 && showCount(addOns.length, 'add-on'),
  ]
    .filter(Boolean)
    .join(' · ');
}

function TemplateChoice({ tenant }: { tenant: Tenant }): ReactNode {
  const isUsable = ({ name, tenants }: Template): boolean =>
    name === tenant.template || (tenants?.some((each) => each === '*' || each === tenant.name) ?? true);
  const choice = (value: string, summary: string): ReactNode => (
    <label key={value} className="choice">
      <input type="radio" name="template" value={value} defaultChecked={value === (tenant.template ?? '')} />
      <span>
        <strong>{value || 'No template'}</strong> <span className="note">{summary}</span>
      </span>
    </label>
  );
  return (
    <fieldset>
      <legend>Template</legend>
      {!tenant.template && choice('', 'A plain cluster')}
      <Loaded from={useTemplates()}>
        {(templates) => templates.filter(isUsable).map((template) => choice(template.name, summaryOf(template)))}
      </Loaded>
    </fieldset>
  );
}

function Fields({ tenants }: { tenants: Tenant[] }): ReactNode {
  const [chosen, choose] = useState<string>();
  const tenant = tenants.find(({ name }) => name === chosen) ?? tenants[0];
  const { data: versions } = useVersions();
  return (
    <>
      <div className="pair">
        <NameInput />
        <Select label="Tenant" name="tenant" onChange={(event) => choose(event.target.value)}>
          {tenants.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      </div>
      {tenant && <TemplateChoice key={tenant.name} tenant={tenant} />}
      <div className="pair">
        <Select label="Version" name="version">
          <option value="">Default</option>
          {versions?.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
        <Input label="Delete after" name="ttl" placeholder="Optional" hint={DURATION_HINT} />
      </div>
      <Input label="Description" name="description" placeholder="Optional" />
    </>
  );
}

export function CreateCluster({ tenants }: { tenants: Tenant[] }): ReactNode {
  const me = useMe();
  const navigate = useNavigate();
  const editable = tenants.filter(({ name }) => rolesIn(me, name).includes('edit'));
  if (editable.length === 0) return null;
  const create = async (entries: Entries): Promise<void> => {
    const [template, version, ttl, description] = ['template', 'version', 'ttl', 'description'].map((name) =>
      entries.optional(name),
    );
    const cluster = await bodyOf(
      api.POST('/v1/tenants/{tenant}/clusters', {
        params: { path: { tenant: entries.text('tenant') } },
        body: { name: entries.text('name'), template, version, ttl, description },
      }),
    );
    noteCreated(cluster);
    await navigate(pageOfCluster(cluster));
  };
  return (
    <Action label="New cluster" title="New cluster" verb="Create" kind="primary" run={create}>
      <Fields tenants={editable} />
    </Action>
  );
}
