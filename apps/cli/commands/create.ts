import type { Command } from 'commander';
import type { Cluster, PutCluster } from '#libs/contract/clusters';
import { isOnPath } from '#setup/commands';
import { KUBECTL, programPath } from '#setup/programs';
import { ApiClient, ApiError, clientCommand, type ClientOptions } from '../api-client.ts';
import { clustersPath, parseClusterName, snapshotId, type ClusterName } from '../cluster-name.ts';
import { issueKubeconfig } from '../kubeconfigs.ts';
import { shellWord } from '../output.ts';
import { PROGRAM } from '../program-name.ts';
import { asNumberOrText, settleOrFail, waitOption, type WaitOptions } from '../waiting.ts';
import { addGrantCommands } from './grants.ts';
import { saveKubeconfig } from './kubeconfig.ts';

export type CreateOptions = ClientOptions &
  WaitOptions &
  Pick<PutCluster, 'version' | 'template' | 'fromSnapshot' | 'highAvailability' | 'nodeView'> & {
    ttl?: string | number;
    file?: string;
  };

/** Only a platform administrator is told that a tenant is missing, and may make it. */
export async function createWithTenant(
  api: ApiClient,
  { tenant, name }: ClusterName,
  options: CreateOptions,
): Promise<Cluster> {
  const { version, template, ttl, highAvailability, nodeView } = options;
  const fromSnapshot = options.fromSnapshot && snapshotId(options.fromSnapshot, tenant);
  const create = (): Promise<Cluster> =>
    api.call('POST', clustersPath(tenant), { name, version, template, fromSnapshot, ttl, highAvailability, nodeView });
  try {
    return await create();
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 404) || fromSnapshot) throw error;
  }
  const madeTenant = await api.send('POST', '/tenants', { name: tenant }).catch((error: unknown) => {
    if (!(error instanceof ApiError && error.status === 409)) throw error;
  });
  return create().catch(async (error: unknown) => {
    if (madeTenant) await api.send('DELETE', `/tenants/${tenant}`).catch(() => undefined);
    throw error;
  });
}

async function create(cluster: ClusterName, options: CreateOptions): Promise<void> {
  const api = await ApiClient.open(options);
  const created = await createWithTenant(api, cluster, options);
  const file = options.file ?? `${cluster.tenant}.${cluster.name}.kubeconfig`;
  const path = await saveKubeconfig(file, (await issueKubeconfig(api, cluster)).text);
  const settled = await settleOrFail(api, created, options);
  console.log(`${cluster.tenant}/${cluster.name} is ${settled.phase}, on Kubernetes ${created.release}. To use it:\n`);
  if (!isOnPath('kubectl')) console.log(`  export PATH=${shellWord(programPath(KUBECTL))}:"$PATH"`);
  console.log(`  export KUBECONFIG=${shellWord(path)}\n  kubectl get namespaces`);
}

export function addCreateCommand(program: Command): void {
  const command = clientCommand(program, 'create', 'create a cluster, and its tenant if need be, and save a kubeconfig')
    .argument('<tenant/name>', 'the cluster', parseClusterName)
    .option('--file <path>', 'where to save the kubeconfig; by default TENANT.NAME.kubeconfig')
    .option('--ttl <duration>', 'delete it after this long, such as 12h', asNumberOrText);
  withCreationOptions(command).addOption(waitOption()).action(create);
  addGrantCommands(command);
}

export const withCreationOptions = (command: Command): Command =>
  command
    .option('--version <minor>', 'the Kubernetes version, such as 1.33')
    .option('--template <name>', `one that "${PROGRAM} get templates" lists`)
    .option('--from-snapshot <id>', 'start with the objects of this snapshot')
    .option('--node-view <view>', 'used, nodeless or dedicated')
    .option('--high-availability', 'three members of etcd and two API servers');
