import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';

/** The address of a running instance's embedded Postgres. */
export function databaseUrlOf({ dataDir }) {
  const read = (...path) => readFileSync(join(dataDir, 'postgres', ...path), 'utf8');
  const port = read('data', 'postmaster.pid').split('\n')[3];
  return `postgresql://vcm:${JSON.parse(read('password.json'))}@127.0.0.1:${port}/postgres`;
}

export async function sqlOf(vcm) {
  const client = new pg.Client(databaseUrlOf(vcm));
  await client.connect();
  return client;
}
