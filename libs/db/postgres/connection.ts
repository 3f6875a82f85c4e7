import type { Cipher } from '#libs/pki/cipher';
import type { Clock } from '#libs/runtime/clock';
import type { Prisma } from '../generated/client.ts';

export type Queries = Prisma.TransactionClient;

/** What a repository works with: the pool, or one transaction. */
export interface Connection {
  prisma: Queries;
  /** Runs `work` in a transaction: the present one, if there is one. */
  atomically: <T>(work: (prisma: Queries) => Promise<T>) => Promise<T>;
  cipher: Cipher;
  clock: Clock;
}

export const nowIn = ({ clock }: Connection): Date => new Date(clock.now());

/** Waits for every other transaction that holds the name, in any replica, and holds it until this one ends. */
export async function lockName(prisma: Queries, name: string): Promise<void> {
  await prisma.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${name}))`;
}
