import type { Command } from 'commander';
import type { Cluster } from '#libs/contract/clusters';
import { isOnPath } from '#setup/commands';
import { KUBECTL, programPath } from '#setup/programs';
import { ApiClient, ApiError, clientCommand, type ClientOptions } from '../api-client.ts';
import { clusterPath, clustersPath, parseClusterName, type ClusterName } from '../cluster-name.ts';
import { obstaclesOf, outputOption, printClusters, printJson, shellWord, type OutputOptions } from '../output.ts';
import { settle, waitOption, type WaitOptions } from '../waiting.ts';
import { fetchKubeconfig, saveKubeconfig } from './kubeconfig.ts';

type CreateOptions = ClientOptions & WaitOptions & { version?: string; highAvailability?: boolean; file?: string };

/** Only a platform administrator is told that a tenant is missing, and may make it. */
async function createWithTenant(api: ApiClient, { tenant, name }: ClusterName, fields: object): Promise<Cluster> {
  const create = (): Promise<Cluster> => api.call('POST', clustersPath(tenant), { name, ...fields });
  try {
    return await create();
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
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
  const { version, highAvailability } = options;
  const created = await createWithTenant(api, cluster, { version, highAvailability });
  const file = options.file ?? `${cluster.tenant}.${cluster.name}.kubeconfig`;
  const path = await saveKubeconfig(file, await fetchKubeconfig(api, cluster));
  const settled = await settle(api, created, options);
  console.log(`${cluster.tenant}/${cluster.name} is ${settled?.phase}, on Kubernetes ${created.release}. To use it:\n`);
  if (!isOnPath('kubectl')) console.log(`  export PATH=${shellWord(programPath(KUBECTL))}:"$PATH"`);
  console.log(`  export KUBECONFIG=${shellWord(path)}\n  kubectl get namespaces`);
}

async function list(tenant: string | undefined, options: ClientOptions & OutputOptions): Promise<void> {
  const items = await (await ApiClient.open(options)).list<Cluster>(tenant ? clustersPath(tenant) : '/clusters');
  if (options.output === 'json') printJson({ items });
  else if (items.length > 0) printClusters(items);
  else console.error('There are no clusters. Make one with "vcm create TENANT/NAME".');
}

async function get(name: ClusterName, options: ClientOptions & OutputOptions): Promise<void> {
  const cluster = await (await ApiClient.open(options)).call<Cluster>('GET', clusterPath(name));
  if (options.output === 'json') return printJson(cluster);
  printClusters([cluster]);
  for (const obstacle of obstaclesOf(cluster)) console.log(obstacle);
}

async function remove(name: ClusterName, options: ClientOptions & WaitOptions): Promise<void> {
  const api = await ApiClient.open(options);
  const remaining = await settle(api, await api.call('DELETE', clusterPath(name)), options);
  console.log(`${name.tenant}/${name.name} is ${remaining ? 'being deleted' : 'deleted'}.`);
}

export function addClusterCommands(program: Command): void {
  const about = (usage: string, description: string): Command =>
    clientCommand(program, usage, description).argument('<tenant/name>', 'the cluster', parseClusterName);
  about('create', 'create a cluster, and its tenant if need be, and save a kubeconfig')
    .option('--version <minor>', 'the Kubernetes version, such as 1.33')
    .option('--high-availability', 'three members of etcd and two API servers')
    .option('--file <path>', 'where to save the kubeconfig; by default TENANT.NAME.kubeconfig')
    .addOption(waitOption())
    .action(create);
  clientCommand(program, 'list [tenant]', 'list clusters').addOption(outputOption()).action(list);
  about('get', 'show a cluster, and what keeps it from running').addOption(outputOption()).action(get);
  about('delete', 'delete a cluster with its pods and volumes').addOption(waitOption()).action(remove);
}
