import { Command } from 'commander';
import { EXIT, Failure } from './exit-codes.ts';

export type Item = Record<string, unknown>;

/** A kind of thing in the REST API. In its paths, 0, 1 and 2 stand for the parts of a name such as team-a/dev. */
export interface ResourceType {
  singular: string;
  /** How one is named, such as TENANT/ID. */
  usage: string;
  /** By the number of parts that narrow the list. */
  lists: (string | undefined)[];
  item?: string;
  /** The fields that end its name. What they lack is taken from the list's scope. */
  naming: string[];
  columns: string[];
}

const type = (
  singular: string,
  usage: string,
  lists: ResourceType['lists'],
  item: string | undefined,
  naming: string,
  columns: string,
): ResourceType => ({
  singular,
  usage,
  lists,
  item,
  naming: naming.split(' '),
  columns: columns.split(' ').filter(Boolean),
});

const [T, C] = ['/tenants/{0}', '/tenants/{0}/clusters/{1}'];

export const CLUSTERS = type(
  'cluster',
  'TENANT/NAME',
  ['/clusters', `${T}/clusters`],
  C,
  'tenant name',
  'version phase id createdAt',
);

export const RESOURCE_TYPES = [
  CLUSTERS,
  type('tenant', 'NAME', ['/tenants'], T, 'name', 'template id createdAt'),
  type('template', 'NAME', ['/templates'], '/templates/{0}', 'name', 'version description'),
  type('add-on', 'NAME/VERSION', ['/add-ons'], '/add-ons/{0}/{1}', 'name version', 'type'),
  type('version', 'NAME', ['/versions'], '/versions/{0}', 'name', 'release isDefault poolSize source'),
  type(
    'snapshot',
    'TENANT/ID',
    [undefined, `${T}/snapshots`, `${C}/snapshots`],
    `${T}/snapshots/{1}`,
    'id',
    'cluster version reason state objects bytes createdAt',
  ),
  type(
    'operation',
    'TENANT/CLUSTER/ID',
    [undefined, undefined, `${C}/operations`],
    undefined,
    'id',
    'kind state step snapshot requestedBy startedAt message',
  ),
  type(
    'capsule',
    'TENANT/CLUSTER/NAME',
    [undefined, undefined, `${C}/capsules`],
    `${C}/capsules/{2}`,
    'name',
    'state address message',
  ),
  type('member', 'TENANT/ID', [undefined, `${T}/members`], `${T}/members/{1}`, 'id', 'kind subject role'),
  type('key', 'TENANT/ID', [undefined, `${T}/keys`], `${T}/keys/{1}`, 'id', 'name role expiresAt'),
  type(
    'kubeconfig',
    'TENANT/CLUSTER/ID',
    [undefined, undefined, `${C}/kubeconfigs`],
    `${C}/kubeconfigs/{2}`,
    'id',
    'username role expiresAt',
  ),
  type('namespace', 'TENANT/CLUSTER/NAME', [undefined, undefined, `${C}/namespaces`], undefined, 'name', 'superName'),
  type(
    'pod',
    'TENANT/CLUSTER/NAMESPACE/NAME',
    [undefined, undefined, `${C}/pods`],
    undefined,
    'namespace name',
    'ready containers status restarts createdAt',
  ),
  type(
    'event',
    'TENANT/CLUSTER/NAMESPACE/OBJECT',
    [undefined, undefined, `${C}/events`],
    undefined,
    'namespace object',
    'lastSeen type reason count message',
  ),
  type('administrator', 'ID', ['/administrators'], '/administrators/{0}', 'id', 'kind subject'),
  type('platform-key', 'ID', ['/keys'], '/keys/{0}', 'id', 'name expiresAt'),
];

/** There is one set of them, with no name. */
export const PRICES = 'prices';

const pathWith = (pattern: string, parts: string[]): string =>
  pattern.replace(/\{(\d)\}/g, (_all, index: string) => encodeURIComponent(parts[Number(index)] ?? ''));

export const arityOf = ({ usage }: ResourceType): number => usage.split('/').length;

export function typeNamed(word: string): ResourceType {
  const found = RESOURCE_TYPES.find(({ singular }) =>
    [singular, `${singular}s`].includes(word.toLowerCase().replace('addon', 'add-on')),
  );
  if (found) return found;
  throw new Failure(
    EXIT.usage,
    `There is no type "${word}". Name a cluster as TENANT/NAME, or one of ${RESOURCE_TYPES.map(({ singular }) => singular).join(', ')}.`,
  );
}

export function partsOf(name: string | undefined): string[] {
  const parts = name?.split('/') ?? [];
  if (parts.some((part) => /^\.{0,2}$/.test(part))) throw new Failure(EXIT.usage, `"${name}" is no name.`);
  return parts;
}

/** Adds the arguments that `targetOf` reads. */
export const withTarget = (command: Command): Command =>
  command.argument('<type>', "a cluster's TENANT/NAME, or a type as for get").argument('[name]');

/** `TYPE NAME`, or for a cluster its name alone. */
export const targetOf = (first: string, second?: string): { type: ResourceType; parts: string[] } =>
  first.includes('/') && second === undefined
    ? { type: CLUSTERS, parts: partsOf(first) }
    : { type: typeNamed(first), parts: partsOf(second) };

export function listPath({ lists, singular }: ResourceType, scope: string[]): string {
  const pattern = lists[scope.length];
  if (pattern) return pathWith(pattern, scope);
  const scopes = ['nothing more', 'TENANT', 'TENANT/CLUSTER'].filter((_scope, index) => lists[index]);
  throw new Failure(EXIT.usage, `To list ${singular}s, give ${scopes.join(' or ')}.`);
}

export function itemPath(kind: ResourceType, parts: string[]): string {
  if (!kind.item) throw new Failure(EXIT.usage, `${kind.singular}s can only be listed.`);
  if (parts.length !== arityOf(kind)) throw new Failure(EXIT.usage, `Name a ${kind.singular} as ${kind.usage}.`);
  return pathWith(kind.item, parts);
}

export const nameOf = (kind: ResourceType, item: Item, scope: string[]): string =>
  [...scope.slice(0, arityOf(kind) - kind.naming.length), ...kind.naming.map((field) => item[field] as string)].join(
    '/',
  );
