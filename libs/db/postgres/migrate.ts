import { hash, randomUUID } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ClientBase } from 'pg';
import { UserError } from '#libs/runtime/errors';
import { ROOT } from '#setup/root';

const MIGRATIONS = join(ROOT, 'prisma', 'migrations');

// The table that Prisma's own tools keep, so that they agree with us on what has been applied.
const CREATE_LEDGER = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id VARCHAR(36) PRIMARY KEY, checksum VARCHAR(64) NOT NULL, finished_at TIMESTAMPTZ,
  migration_name VARCHAR(255) NOT NULL, logs TEXT, rolled_back_at TIMESTAMPTZ,
  started_at TIMESTAMPTZ NOT NULL DEFAULT now(), applied_steps_count INTEGER NOT NULL DEFAULT 0)`;

async function applyMissing(client: ClientBase): Promise<void> {
  await client.query("SELECT pg_advisory_xact_lock(hashtext('vcm migrations'))");
  await client.query(CREATE_LEDGER);
  const { rows } = await client.query<{ name: string }>('SELECT migration_name AS name FROM _prisma_migrations');
  const known = (await readdir(MIGRATIONS)).filter((name) => /^\d/.test(name)).sort();
  const foreign = rows.find(({ name }) => !known.includes(name));
  if (foreign) {
    throw new UserError(`The database has the migration ${foreign.name}, of a newer vcm or of another program.`);
  }
  for (const name of known.filter((each) => !rows.some((row) => row.name === each))) {
    const sql = await readFile(join(MIGRATIONS, name, 'migration.sql'), 'utf8');
    await client.query(sql);
    await client.query(
      `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
       VALUES ($1, $2, $3, now(), 1)`,
      [randomUUID(), hash('sha256', sql), name],
    );
  }
}

/** Brings the database up to date: wholly, or not at all. */
export async function migrate(client: ClientBase): Promise<void> {
  await client.query('BEGIN');
  try {
    await applyMissing(client);
    await client.query('COMMIT');
  } catch (error) {
    await client.query('ROLLBACK');
    throw error;
  }
}
