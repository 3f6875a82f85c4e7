import { KeyedLimit } from '#libs/runtime/keyed-limit';
import type { Database } from './database.ts';
import type { Prisma } from './generated/client.ts';

// Those who wait do so here, without a connection. The lock in Postgres is for the other replicas.
const turns = new KeyedLimit(1);

/** A transaction that waits for all others of the same `name`, so that a limit which it checks holds. */
export async function oneAtATime<T>(
  { prisma }: Database,
  name: string,
  work: (transaction: Prisma.TransactionClient) => Promise<T>,
  options?: { timeout: number },
): Promise<T> {
  using _turn = await turns.acquire(name);
  return await prisma.$transaction(async (transaction) => {
    await transaction.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${name}))`;
    return work(transaction);
  }, options);
}
