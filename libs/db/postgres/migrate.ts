import { hash, randomUUID } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { describeError, UserError } from '#libs/runtime/errors';
import { ROOT } from '#setup/root';

const MIGRATIONS = join(ROOT, 'prisma', 'migrations');

// The table that Prisma's own tools keep, so that they agree with us on what has been applied.
const CREATE_LEDGER = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id VARCHAR(36) PRIMARY KEY, checksum VARCHAR(64) NOT NULL, finished_at TIMESTAMPTZ,
  migration_name VARCHAR(255) NOT NULL, logs TEXT, rolled_back_at TIMESTAMPTZ,
  started_at TIMESTAMPTZ NOT NULL DEFAULT now(), applied_steps_count INTEGER NOT NULL DEFAULT 0)`;

const PARTLY_APPLIED =
  ' An earlier attempt is recorded as unfinished in _prisma_migrations, and may have left part of it behind. ' +
  'Restore a backup of the database, or undo that part.';

async function apply(client: pg.Client, name: string, hasFailedBefore: boolean): Promise<void> {
  const sql = await readFile(join(MIGRATIONS, name, 'migration.sql'), 'utf8');
  await client.query(sql).catch((error: unknown) => {
    const remedy = hasFailedBefore ? PARTLY_APPLIED : '';
    throw new UserError(`The migration ${name} failed, and nothing was changed: ${describeError(error)}.${remedy}`);
  });
  await client.query(
    'UPDATE _prisma_migrations SET rolled_back_at = now() WHERE migration_name = $1 AND rolled_back_at IS NULL',
    [name],
  );
  await client.query(
    `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
     VALUES ($1, $2, $3, now(), 1)`,
    [randomUUID(), hash('sha256', sql), name],
  );
}

async function applyMissing(client: pg.Client): Promise<void> {
  await client.query("SELECT pg_advisory_xact_lock(hashtext('vcm migrations'))");
  await client.query(CREATE_LEDGER);
  const { rows } = await client.query<{ name: string; isFinished: boolean }>(
    `SELECT migration_name AS name, bool_or(finished_at IS NOT NULL) AS "isFinished"
     FROM _prisma_migrations WHERE rolled_back_at IS NULL GROUP BY name`,
  );
  const known = (await readdir(MIGRATIONS)).filter((name) => /^\d/.test(name)).sort();
  const foreign = rows.find(({ name }) => !known.includes(name));
  if (foreign) {
    throw new UserError(`The database has the migration ${foreign.name}, of a newer vcm or of another program.`);
  }
  for (const name of known) {
    const attempt = rows.find((row) => row.name === name);
    if (!attempt?.isFinished) await apply(client, name, attempt !== undefined);
  }
}

/** Brings the database up to date: wholly, or not at all. That takes as long as the data needs, so it has no time limit. */
export async function migrate(config: pg.ClientConfig): Promise<void> {
  const client = new pg.Client(config).on('error', () => undefined);
  await client.connect().catch((error: unknown) => {
    throw new UserError(`Cannot connect to Postgres: ${describeError(error)}. Check DATABASE_URL.`);
  });
  // Ending the connection rolls back what is not committed.
  await using _connection = { [Symbol.asyncDispose]: () => client.end() };
  await client.query('BEGIN; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0');
  await applyMissing(client);
  await client.query('COMMIT');
}
