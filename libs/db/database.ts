import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import { describeError, UserError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { ChangeFeed } from './change-feed.ts';
import { PrismaClient } from './generated/client.ts';
import { openInstallation, type Installation } from './installation.ts';
import { migrate } from './migrate.ts';
import { Sealer } from './sealer.ts';

export interface Database {
  prisma: PrismaClient;
  installation: Installation;
  sealer: Sealer;
  changes: ChangeFeed;
  close: () => Promise<void>;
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

export async function openDatabase(url: string, masterKey: string, log: Logger): Promise<Database> {
  const config = { connectionString: url, options: '-c timezone=UTC', connectionTimeoutMillis: 5000, keepAlive: true };
  const pool = new pg.Pool({ ...config, max: 8, min: 2 });
  pool.on('error', (error) => log.debug({ cause: describeError(error) }, 'An idle connection to Postgres broke'));
  try {
    await migrateThrough(pool);
    const prisma = new PrismaClient({ adapter: new PrismaPg(pool) });
    const sealer = new Sealer(masterKey);
    const installation = await openInstallation(prisma, sealer);
    const changes = new ChangeFeed(config, log);
    const close = async (): Promise<void> => {
      await changes.close();
      await prisma.$disconnect();
      await pool.end();
    };
    return { prisma, installation, sealer, changes, close };
  } catch (error) {
    await pool.end();
    throw error;
  }
}
