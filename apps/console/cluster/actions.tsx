import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { Cluster } from '#libs/contract/clusters';
import { api, bodyOf } from '../api/client.ts';
import { useVersions } from '../api/lists.ts';
import { useMay } from '../api/me.ts';
import { pageOfTenant, pathOf } from '../clusters/paths.ts';
import { Action } from '../ui/action.tsx';
import { Checkbox, Select, type Entries } from '../ui/fields.tsx';
import { DownloadKubeconfig } from './kubeconfigs.tsx';

const ONE = '/v1/tenants/{tenant}/clusters/{cluster}';

const compareReleases = (a: string, b: string): number => a.localeCompare(b, 'en', { numeric: true });

function Upgrade({ cluster }: { cluster: Cluster }): ReactNode {
  const newer = (useVersions().data ?? [])
    .filter(({ release }) => compareReleases(release, cluster.release) > 0)
    .sort((a, b) => compareReleases(a.release, b.release));
  const upgrade = (entries: Entries): Promise<unknown> =>
    bodyOf(api.PATCH(ONE, { params: { path: pathOf(cluster) }, body: { version: entries.text('version') } }));
  return (
    newer.length > 0 && (
      <Action label="Upgrade" title={`Upgrade ${cluster.name}`} run={upgrade}>
        <p>It runs {cluster.release}. A snapshot is taken first, and an upgrade that fails is rolled back.</p>
        <Select label="Upgrade to" name="version" hint="One minor release at a time">
          {newer.map(({ name, release }) => (
            <option key={name} value={name}>
              {release}
            </option>
          ))}
        </Select>
      </Action>
    )
  );
}

export function ClusterActions({ cluster }: { cluster: Cluster }): ReactNode {
  const { name, tenant, phase, owner, deletionProtection } = cluster;
  const [mayEdit, isAdmin] = [useMay('edit', tenant), useMay('admin', tenant)];
  const navigate = useNavigate();
  const params = { path: pathOf(cluster) };
  const sleep = (entries: Entries): Promise<unknown> =>
    bodyOf(api.POST(`${ONE}/sleep`, { params, body: { force: entries.isChecked('force') } }));
  const remove = async (): Promise<void> => {
    await bodyOf(api.DELETE(ONE, { params }));
    await navigate(pageOfTenant(tenant));
  };
  return (
    <>
      {isAdmin && !owner && !deletionProtection && (
        <Action label="Delete cluster" title={`Delete ${name}?`} kind="danger" confirmBy={name} run={remove}>
          <p>
            Its pods and volumes are deleted, except volumes set to Retain, and its kubeconfigs stop working. This
            cannot be undone.
          </p>
        </Action>
      )}
      {mayEdit && !owner && phase !== 'Updating' && phase !== 'Failed' && <Upgrade cluster={cluster} />}
      {mayEdit && phase === 'Running' && (
        <Action label="Sleep" title={`Put ${name} to sleep?`} run={sleep}>
          <p>Its pods and its control plane stop, and its data is kept. The next call by kubectl wakes it.</p>
          <Checkbox name="force" label="Even if pods that no controller owns are lost" />
        </Action>
      )}
      {phase === 'Sleeping' && (
        <Action label="Wake" title={`Wake ${name}?`} run={() => bodyOf(api.POST(`${ONE}/wake`, { params }))}>
          <p>Its control plane starts, and then its workloads.</p>
        </Action>
      )}
      <DownloadKubeconfig cluster={cluster} />
    </>
  );
}
