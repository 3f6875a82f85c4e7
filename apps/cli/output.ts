import { Option } from 'commander';
import type { Cluster } from '#libs/contract/clusters';
import { PROGRAM } from './program-name.ts';
import { nameOf, type Item, type ResourceType } from './resource-types.ts';

export interface OutputOptions {
  output: 'table' | 'json' | 'yaml' | 'name';
}

/** A table, JSON, YAML, and any `others`. */
export const formatOption = (...others: string[]): Option =>
  new Option('-o, --output <format>', 'how to print it').choices(['table', 'json', 'yaml', ...others]).default('table');

export const warn = (message: string): void => console.error(`${PROGRAM}: ${message}`);

export async function printValue(value: unknown, format: string): Promise<void> {
  if (format === 'json') return console.log(JSON.stringify(value, undefined, 2));
  process.stdout.write((await import('yaml')).stringify(value, { version: '1.1' }));
}

export function printTable(rows: string[][]): void {
  const widths = rows.reduce<number[]>((most, row) => row.map(({ length }, at) => Math.max(length, most[at] ?? 0)), []);
  console.log(
    rows
      .map((row) =>
        row
          .map((cell, at) => cell.padEnd(widths[at] ?? 0))
          .join('   ')
          .trimEnd(),
      )
      .join('\n'),
  );
}

const headingOf = (field: string): string =>
  field
    .replace(/At$/, '')
    .replace(/[A-Z]+/g, '-$&')
    .toUpperCase();
// A tenant writes the messages of events, and must not steer the terminal of whoever reads them.
export const cellOf = (value: unknown): string =>
  typeof value === 'string' ? value.replace(/\p{Cc}+/gu, ' ') : (JSON.stringify(value ?? undefined) ?? '');

export const printColumns = (fields: string[], items: object[]): void =>
  printTable([fields.map(headingOf), ...items.map((item) => fields.map((field) => cellOf((item as Item)[field])))]);

/** As a table, or as names. */
export function printItems(type: ResourceType, items: Item[], scope: string[], format: string): void {
  const named = items.map((item) => ({ ...item, [type.singular]: nameOf(type, item, scope) }));
  const order = (item: Item): string =>
    cellOf(item.lastSeen ?? (type.naming.includes('id') ? item.createdAt : item[type.singular]));
  named.sort((one, other) => order(one).localeCompare(order(other)));
  if (format === 'name') for (const item of named) console.log(cellOf(item[type.singular]));
  else printColumns([type.singular, ...type.columns], named);
}

/** What is under way in a cluster, or in its way, one line each. */
export function progressOf({ conditions, operation, addOns }: Cluster): string[] {
  return [
    ...(operation?.state === 'Running'
      ? [[`${operation.type}: ${operation.step}`, operation.message].filter(Boolean).join(': ')]
      : []),
    ...conditions.flatMap(({ type, message }) => (message ? [`${type}: ${message}`] : [])),
    ...addOns.flatMap(({ name, state, message }) =>
      state === 'Installed' ? [] : [`add-on ${name}: ${message ?? state}`],
    ),
  ].map(cellOf);
}

/** A word that a shell reads as it is. */
export const shellWord = (text: string): string =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
