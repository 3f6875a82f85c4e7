import type { ClusterRecord, SleepOrder } from '#libs/domain/cluster';
import type { Database } from './database.ts';
import { Prisma } from './generated/client.ts';
import { AFRESH } from '#libs/domain/operation';

export async function orderSleep(
  { prisma }: Database,
  { id, operation }: ClusterRecord,
  sleep: SleepOrder,
): Promise<void> {
  await prisma.cluster.updateMany({
    // Not if an operation has begun since the record was read.
    where: { id, sleep: { equals: Prisma.DbNull }, operation: { equals: operation ?? Prisma.DbNull } },
    data: { sleep, sleepObstacle: null },
  });
}

/** Wakes a cluster that sleeps or is falling asleep. Given an `obstacle`, the sleep counts as refused. */
export async function wake({ prisma }: Database, { id }: ClusterRecord, obstacle?: string): Promise<void> {
  await prisma.cluster.updateMany({
    where: { id, deletedAt: null, sleep: { not: Prisma.DbNull } },
    data: {
      sleep: Prisma.DbNull,
      sleepObstacle: obstacle ?? null,
      ...AFRESH,
    },
  });
}
