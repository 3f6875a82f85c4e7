import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Cluster } from '#libs/contract/clusters';
import { allPages, api, bodyOf } from '../api/client.ts';
import { rolesIn, useMay, useMe } from '../api/me.ts';
import { pathOf } from '../clusters/paths.ts';
import { Action } from '../ui/action.tsx';
import { DURATION_HINT, Input, RoleSelect, type Entries } from '../ui/fields.tsx';
import { Time } from '../ui/format.tsx';
import { Card } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { byId, LoadedTable } from '../ui/table.tsx';

const ALL = '/v1/tenants/{tenant}/clusters/{cluster}/kubeconfigs';

function save(file: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: file }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function DownloadKubeconfig({ cluster }: { cluster: Cluster }): ReactNode {
  const roles = rolesIn(useMe(), cluster.tenant);
  const file = `${cluster.tenant}-${cluster.name}.kubeconfig`;
  const download = async (entries: Entries): Promise<void> => {
    const body = { role: entries.role, ttl: entries.text('ttl') };
    save(file, await bodyOf(api.POST(ALL, { params: { path: pathOf(cluster) }, body, parseAs: 'text' })));
  };
  const howToUse = (): ReactNode => (
    <>
      <p>Keep the file as you would a password. To use it:</p>
      <pre>{`export KUBECONFIG=~/Downloads/${file}\nkubectl get namespaces`}</pre>
    </>
  );
  return (
    <Action
      label="Download kubeconfig"
      title={`Kubeconfig for ${cluster.name}`}
      verb="Download"
      kind="primary"
      run={download}
      outcome={howToUse}
    >
      <RoleSelect roles={roles} initial={roles.at(-1)} />
      <Input label="Valid for" name="ttl" required defaultValue="1d" hint={DURATION_HINT} />
    </Action>
  );
}

export function Kubeconfigs({ cluster }: { cluster: Cluster }): ReactNode {
  const path = pathOf(cluster);
  const kubeconfigs = useQuery({
    queryKey: ['kubeconfigs', cluster.id],
    queryFn: () => allPages((query) => api.GET(ALL, { params: { path, query } })),
  });
  const revoke = (id: string): Promise<unknown> =>
    bodyOf(api.DELETE(`${ALL}/{id}`, { params: { path: { ...path, id } } }));
  return (
    <Card title="Kubeconfigs" about={useMay('admin', cluster.tenant) ? "Everyone's, for this cluster." : 'Your own.'}>
      <LoadedTable
        from={kubeconfigs}
        keyOf={byId}
        columns={{
          User: ({ username }) => <strong>{username}</strong>,
          ID: ({ id }) => <code>{id}</code>,
          Role: ({ role }) => role,
          Issued: ({ createdAt }) => <Time at={createdAt} />,
          Expires: ({ expiresAt }) => <Time at={expiresAt} />,
        }}
        actions={({ id, username }) => (
          <Action label="Revoke" title="Revoke this kubeconfig?" kind="danger" run={() => revoke(id)}>
            <p>It was issued to {username}. It stops working at once, and its open connections end.</p>
          </Action>
        )}
        empty={<Empty title="No kubeconfigs">Download one to reach this cluster with kubectl.</Empty>}
      />
    </Card>
  );
}
