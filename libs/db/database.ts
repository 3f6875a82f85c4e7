import { setTimeout as sleep } from 'node:timers/promises';
import { PrismaPg } from '@prisma/adapter-pg';
import type pg from 'pg';
import { Cipher } from '#libs/pki/cipher';
import { SYSTEM_CLOCK, type Clock } from '#libs/runtime/clock';
import { describeError } from '#libs/runtime/errors';
import { KeyedLimit } from '#libs/runtime/keyed-limit';
import type { Logger } from '#libs/runtime/logger';
import { PrismaClient } from './generated/client.ts';
import { ChangeFeed } from './postgres/change-feed.ts';
import { lockName, type Connection } from './postgres/connection.ts';
import { FairPool, forEveryone } from './postgres/fair-pool.ts';
import { migrate } from './postgres/migrate.ts';
import { Repositories } from './repositories/index.ts';
import { InstallationRow, type Installation } from './repositories/installation.ts';

/** The repositories, with every call in one transaction. */
export type Transaction = Repositories & {
  /** Also waits for, and then holds, this name. */
  lock: (name: string) => Promise<void>;
};

export class Database extends Repositories implements AsyncDisposable {
  readonly cipher: Cipher;
  readonly clock: Clock;
  // Those who wait do so here, without a connection. The lock in Postgres is for the other replicas.
  private readonly turns = new KeyedLimit(1);

  constructor(
    private readonly db: Connection & { prisma: PrismaClient },
    readonly installation: Installation,
    readonly changes: ChangeFeed,
    private readonly pool: pg.Pool,
  ) {
    super(db);
    this.cipher = db.cipher;
    this.clock = db.clock;
  }

  /** A transaction that waits for all others of the same `name`, so that a limit which it checks holds. */
  async oneAtATime<T>(
    name: string,
    work: (transaction: Transaction) => Promise<T>,
    options?: { timeout: number },
  ): Promise<T> {
    using _turn = await this.turns.acquire(name);
    return await this.db.prisma.$transaction(async (prisma) => {
      const lock = (held: string): Promise<void> => lockName(prisma, held);
      await lock(name);
      return work(
        Object.assign(new Repositories({ ...this.db, prisma, atomically: (inner) => inner(prisma) }), { lock }),
      );
    }, options);
  }

  answers(): Promise<boolean> {
    const query = forEveryone(() => this.pool.query('SELECT 1'));
    return Promise.race([query.then(Boolean, () => false), sleep(2000, false, { ref: false })]);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.changes.close();
    await this.db.prisma.$disconnect();
    await this.pool.end();
  }
}

/** A server that comes back empty, or with another's data, must look like one that is down and not like an order to stop. */
async function requireSameDatabase(client: pg.ClientBase, { id }: Installation): Promise<void> {
  const { rowCount } = await client.query('SELECT FROM "Installation" WHERE id = $1', [id]);
  if (rowCount === 0) throw new Error('The database is not the one that this process was started with');
}

export async function openDatabase(
  url: string,
  masterKey: string,
  log: Logger,
  clock = SYSTEM_CLOCK,
): Promise<Database> {
  const config = { connectionString: url, options: '-c timezone=UTC', connectionTimeoutMillis: 5000, keepAlive: true };
  await migrate(config);
  let opened: Installation | undefined = undefined;
  const onConnect = async (client: pg.ClientBase): Promise<void> => opened && requireSameDatabase(client, opened);
  // pg awaits this hook, though its types do not say so.
  const pool = new FairPool({
    ...config,
    min: 2,
    query_timeout: 25_000,
    onConnect: onConnect as (client: pg.ClientBase) => void,
  });
  pool.on('error', (error) => log.debug({ cause: describeError(error) }, 'An idle connection to Postgres broke'));
  await using unlessOpened = new AsyncDisposableStack();
  unlessOpened.defer(() => pool.end());
  const prisma = new PrismaClient({
    adapter: new PrismaPg(pool),
    transactionOptions: { maxWait: 20_000, timeout: 20_000 },
  });
  const atomically: Connection['atomically'] = (work) => prisma.$transaction(work);
  const db = { prisma, atomically, cipher: new Cipher(masterKey), clock };
  opened = await new InstallationRow(db).open();
  unlessOpened.move();
  return new Database(db, opened, new ChangeFeed(config, log), pool);
}
