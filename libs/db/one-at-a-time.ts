import type { Database } from './database.ts';
import type { Prisma } from './generated/client.ts';

/** A transaction that waits for all others of the same `name`, so that a limit which it checks holds. */
export function oneAtATime<T>(
  { prisma }: Database,
  name: string,
  work: (transaction: Prisma.TransactionClient) => Promise<T>,
): Promise<T> {
  const locked = async (transaction: Prisma.TransactionClient): Promise<T> => {
    await transaction.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${name}))`;
    return work(transaction);
  };
  return prisma.$transaction(locked, { maxWait: 20_000, timeout: 20_000 });
}
