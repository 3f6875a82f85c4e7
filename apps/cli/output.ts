import { Option } from 'commander';
import type { Cluster } from '#libs/contract/clusters';

export interface OutputOptions {
  output: 'table' | 'json';
}

export const outputOption = (): Option =>
  new Option('-o, --output <format>', 'how to print it').choices(['table', 'json']).default('table');

export const printJson = (value: unknown): void => console.log(JSON.stringify(value, undefined, 2));

export function printTable(rows: string[][]): void {
  const widths = rows.reduce<number[]>((most, row) => row.map(({ length }, at) => Math.max(length, most[at] ?? 0)), []);
  const lines = rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join('   ')
      .trimEnd(),
  );
  console.log(lines.join('\n'));
}

export function printClusters(clusters: Cluster[]): void {
  const rows = clusters.map(({ tenant, name, version, phase, id, createdAt }) => [
    `${tenant}/${name}`,
    version,
    phase,
    id,
    createdAt,
  ]);
  printTable([
    ['CLUSTER', 'VERSION', 'PHASE', 'ID', 'CREATED'],
    ...rows.sort(([a = ''], [b = '']) => a.localeCompare(b)),
  ]);
}

/** What keeps a cluster from being ready, one line each. */
export const obstaclesOf = ({ conditions }: Cluster): string[] =>
  conditions.flatMap(({ type, message }) => (message ? [`${type}: ${message}`] : []));

/** A word that a shell reads as it is. */
export const shellWord = (text: string): string =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
