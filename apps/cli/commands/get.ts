import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { Cluster } from '#libs/contract/clusters';
import { ApiClient, clientCommand, type ClientOptions } from '../api-client.ts';
import { EXIT, Failure } from '../exit-codes.ts';
import { cellOf, formatOption, printItems, printValue, progressOf, type OutputOptions } from '../output.ts';
import { PROGRAM } from '../program-name.ts';
import {
  arityOf,
  CLUSTERS,
  itemPath,
  listPath,
  nameOf,
  PRICES,
  RESOURCE_TYPES,
  targetOf,
  type Item,
  type ResourceType,
} from '../resource-types.ts';

type Options = ClientOptions & OutputOptions & { watch?: boolean };

const POLL_MS = 2000;

async function list(api: ApiClient, type: ResourceType, scope: string[], { output }: Options): Promise<void> {
  const items = await api.list<Item>(listPath(type, scope));
  if (output === 'json' || output === 'yaml') await printValue({ items }, output);
  else if (items.length > 0) printItems(type, items, scope, output);
  else
    console.error(
      `There are no ${type.singular}s.${type === CLUSTERS ? ` Make one with "${PROGRAM} create TENANT/NAME".` : ''}`,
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
  if (!found) throw new Failure(EXIT.notFound, `There is no ${type.singular} ${parts.join('/')}.`);
  return found;
}

async function show(api: ApiClient, type: ResourceType, parts: string[], { output }: Options): Promise<void> {
  const item = await read(api, type, parts);
  if (output === 'json' || output === 'yaml') return printValue(item, output);
  printItems(type, [item], parts, output);
  const cluster = type === CLUSTERS && output === 'table' && (item as Cluster);
  if (cluster) for (const line of progressOf(cluster)) console.log(line);
  if (cluster && cluster.phase !== 'Failed' && cluster.operation?.state === 'Failed')
    console.log(`The last ${cluster.operation.type} failed: ${cellOf(cluster.operation.message)}`);
}

/** Prints one change of a watch. */
async function printChange(item: Item, isDeleted: boolean, cells: string[], output: string): Promise<void> {
  if (output === 'table') return console.log(cells.join('   '));
  if (output === 'name') return console.log(cells[0]);
  if (output === 'yaml') console.log('---');
  await printValue({ ...item, ...(isDeleted && { deleted: true }) }, output);
}

async function watchClusters(api: ApiClient, parts: string[], { output }: Options): Promise<void> {
  const last = new Map<string, string>();
  for await (const { cluster, isDeleted } of api.clusterEvents()) {
    const name = nameOf(CLUSTERS, cluster, []);
    const cells = [name, cluster.version, isDeleted ? 'Deleted' : cluster.phase, ...progressOf(cluster).slice(0, 1)];
    const shown = JSON.stringify(output === 'table' ? cells : [cluster, isDeleted]);
    if (parts.some((part, index) => part !== name.split('/')[index]) || last.get(cluster.id) === shown) continue;
    last.set(cluster.id, shown);
    await printChange(cluster, isDeleted, cells, output);
  }
}

/** Only clusters have a stream of events, so the others are read again and again. */
async function poll(
  type: ResourceType,
  scope: string[],
  load: () => Promise<Item[]>,
  { output }: Options,
): Promise<void> {
  const nameCell = (item: Item): string => cellOf(nameOf(type, item, scope));
  for (let before = new Map<string, Item>(); ; await sleep(POLL_MS)) {
    const items = await load();
    const names = new Set(items.map(nameCell));
    const now = new Map(items.map((item) => [JSON.stringify(item), item]));
    for (const [state, item] of now) {
      const cells = [nameCell(item), ...type.columns.map((field) => cellOf(item[field]))];
      if (!before.has(state)) await printChange(item, false, cells, output);
    }
    for (const item of before.values())
      if (!names.has(nameCell(item))) await printChange(item, true, [nameCell(item), 'Deleted'], output);
    before = now;
  }
}

async function get(first: string, second: string | undefined, options: Options): Promise<void> {
  if (first === PRICES && second === undefined)
    return printValue(await (await ApiClient.open(options)).call('GET', '/prices'), options.output);
  const { type, parts } = targetOf(first, second);
  const api = await ApiClient.open(options);
  const isOne = parts.length === arityOf(type) && (first === type.singular || !type.lists[parts.length]);
  if (!options.watch) return (isOne ? show : list)(api, type, parts, options);
  if (type === CLUSTERS) return watchClusters(api, parts, options);
  const load = async (): Promise<Item[]> => (isOne ? [await read(api, type, parts)] : api.list(listPath(type, parts)));
  return poll(type, parts, load, options);
}

export function addGetCommands(program: Command): void {
  const reading = (usage: string, description: string): Command =>
    clientCommand(program, usage, description)
      .addOption(formatOption('name'))
      .option('-w, --watch', 'go on printing changes');
  reading('get', 'show one thing, or list those of a type')
    .argument(
      '<type>',
      `a cluster's TENANT/NAME, or one of ${RESOURCE_TYPES.map(({ singular }) => `${singular}s`).join(', ')}, ${PRICES}`,
    )
    .argument('[name]', 'of one, or the tenant or the cluster to list')
    .action(get);
  reading('list [tenant]', 'list clusters').action((tenant: string | undefined, options: Options) =>
    get('clusters', tenant, options),
  );
}
