import type { Command } from 'commander';
import type { Cluster } from '#libs/contract/clusters';
import { UserError } from '#libs/runtime/errors';
import { ApiClient, clientCommand, type ClientOptions } from '../api-client.ts';
import { outputOption, printItems, printValue, progressOf, type OutputOptions } from '../output.ts';
import {
  arityOf,
  CLUSTERS,
  itemPath,
  nameOf,
  pathWith,
  RESOURCE_TYPES,
  targetOf,
  type Item,
  type ResourceType,
} from '../resource-types.ts';

type Options = ClientOptions & OutputOptions & { watch?: boolean };

function listPath({ lists, singular }: ResourceType, scope: string[]): string {
  const pattern = lists[scope.length];
  if (pattern) return pathWith(pattern, scope);
  const scopes = ['nothing more', 'TENANT', 'TENANT/CLUSTER'].filter((_scope, index) => lists[index]);
  throw new UserError(`To list ${singular}s, give ${scopes.join(' or ')}.`);
}

async function list(api: ApiClient, type: ResourceType, scope: string[], { output }: Options): Promise<void> {
  const items = await api.list<Item>(listPath(type, scope));
  if (output === 'json' || output === 'yaml') await printValue({ items }, output);
  else if (items.length > 0) printItems(type, items, scope, output);
  else
    console.error(
      `There are no ${type.singular}s.${type === CLUSTERS ? ' Make one with "vcm create TENANT/NAME".' : ''}`,
    );
}

/** The API reads some kinds only as lists. */
async function read(api: ApiClient, type: ResourceType, parts: string[]): Promise<Item> {
  if (['cluster', 'tenant', 'template', 'version', 'snapshot', 'capsule'].includes(type.singular))
    return api.call('GET', itemPath(type, parts));
  const scope = parts.slice(0, -type.naming.length);
  const found = (await api.list<Item>(listPath(type, scope))).find(
    (item) => nameOf(type, item, scope) === parts.join('/'),
  );
  if (!found) throw new UserError(`There is no ${type.singular} ${parts.join('/')}.`);
  return found;
}

async function show(api: ApiClient, type: ResourceType, parts: string[], { output }: Options): Promise<void> {
  const item = await read(api, type, parts);
  if (output === 'json' || output === 'yaml') return printValue(item, output);
  printItems(type, [item], parts, output);
  const cluster = type === CLUSTERS && output === 'table' && (item as Cluster);
  if (cluster) for (const line of progressOf(cluster)) console.log(line);
  if (cluster && cluster.operation?.state === 'Failed')
    console.log(`The last ${cluster.operation.type} failed: ${cluster.operation.message}`);
}

async function watch(api: ApiClient, parts: string[], { output }: Options): Promise<void> {
  const last = new Map<string, string>();
  for await (const { cluster, isDeleted } of api.clusterEvents()) {
    const name = nameOf(CLUSTERS, cluster, []);
    const line = [
      name,
      cluster.version,
      isDeleted ? 'Deleted' : cluster.phase,
      ...progressOf(cluster).slice(0, 1),
    ].join('   ');
    const shown = output === 'table' ? line : JSON.stringify([cluster, isDeleted]);
    if (parts.some((part, index) => part !== name.split('/')[index]) || last.get(cluster.id) === shown) continue;
    last.set(cluster.id, shown);
    if (output === 'yaml') console.log('---');
    if (output === 'table' || output === 'name') console.log(output === 'name' ? name : line);
    else await printValue({ ...cluster, ...(isDeleted && { deleted: true }) }, output);
  }
}

async function get(first: string, second: string | undefined, options: Options): Promise<void> {
  const { type, parts } = targetOf(first, second);
  if (options.watch && type !== CLUSTERS) throw new UserError('Only clusters can be watched.');
  const api = await ApiClient.open(options);
  if (options.watch) return watch(api, parts, options);
  const isOne = parts.length === arityOf(type) && (first === type.singular || !type.lists[parts.length]);
  await (isOne ? show : list)(api, type, parts, options);
}

export function addGetCommands(program: Command): void {
  const reading = (usage: string, description: string): Command =>
    clientCommand(program, usage, description)
      .addOption(outputOption())
      .option('-w, --watch', 'go on printing clusters as they change');
  reading('get', 'show one thing, or list those of a type')
    .argument(
      '<type>',
      `a cluster's TENANT/NAME, or one of ${RESOURCE_TYPES.map(({ singular }) => `${singular}s`).join(', ')}`,
    )
    .argument('[name]', 'of one, or the tenant or the cluster to list')
    .action(get);
  reading('list [tenant]', 'list clusters').action((tenant: string | undefined, options: Options) =>
    get('clusters', tenant, options),
  );
}
