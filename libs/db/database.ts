import { setTimeout as sleep } from 'node:timers/promises';
import { PrismaPg } from '@prisma/adapter-pg';
import type pg from 'pg';
import { describeError, UserError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { ChangeFeed } from './postgres/change-feed.ts';
import { FairPool, forEveryone } from './postgres/fair-pool.ts';
import { PrismaClient } from './generated/client.ts';
import { openInstallation, type Installation } from './installation.ts';
import { migrate } from './postgres/migrate.ts';
import { Cipher } from '#libs/pki/cipher';

export class Database implements AsyncDisposable {
  constructor(
    readonly prisma: PrismaClient,
    readonly installation: Installation,
    readonly cipher: Cipher,
    readonly changes: ChangeFeed,
    private readonly pool: pg.Pool,
  ) {}

  answers(): Promise<boolean> {
    const query = forEveryone(() => this.pool.query('SELECT 1'));
    return Promise.race([query.then(Boolean, () => false), sleep(2000, false, { ref: false })]);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.changes.close();
    await this.prisma.$disconnect();
    await this.pool.end();
  }
}

async function migrateThrough(pool: pg.Pool): Promise<void> {
  let client: pg.PoolClient;
  try {
    client = await pool.connect();
  } catch (error) {
    throw new UserError(`Cannot connect to Postgres: ${describeError(error)}. Check DATABASE_URL.`);
  }
  await migrate(client).finally(() => client.release());
}

/** A server that comes back empty, or with another's data, must look like one that is down and not like an order to stop. */
async function requireSameDatabase(client: pg.ClientBase, { id }: Installation): Promise<void> {
  const { rowCount } = await client.query('SELECT FROM "Installation" WHERE id = $1', [id]);
  if (rowCount === 0) throw new Error('The database is not the one that this process was started with');
}

export async function openDatabase(url: string, masterKey: string, log: Logger): Promise<Database> {
  const config = { connectionString: url, options: '-c timezone=UTC', connectionTimeoutMillis: 5000, keepAlive: true };
  let installation: Installation | undefined;
  const onConnect = async (client: pg.ClientBase): Promise<void> =>
    installation && requireSameDatabase(client, installation);
  // pg awaits this hook, though its types do not say so.
  const pool = new FairPool({
    ...config,
    min: 2,
    query_timeout: 25_000,
    onConnect: onConnect as (client: pg.ClientBase) => void,
  });
  pool.on('error', (error) => log.debug({ cause: describeError(error) }, 'An idle connection to Postgres broke'));
  try {
    await migrateThrough(pool);
    const prisma = new PrismaClient({
      adapter: new PrismaPg(pool),
      transactionOptions: { maxWait: 20_000, timeout: 20_000 },
    });
    const cipher = new Cipher(masterKey);
    installation = await openInstallation(prisma, cipher);
    return new Database(prisma, installation, cipher, new ChangeFeed(config, log), pool);
  } catch (error) {
    await pool.end();
    throw error;
  }
}
