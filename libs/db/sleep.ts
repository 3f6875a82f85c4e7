import type { ClusterRecord, SleepOrder } from './cluster-record.ts';
import type { Database } from './database.ts';
import { Prisma } from './generated/client.ts';

export async function orderSleep({ prisma }: Database, { id }: ClusterRecord, sleep: SleepOrder): Promise<void> {
  await prisma.cluster.updateMany({
    where: { id, sleep: { equals: Prisma.DbNull } },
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
      endpoint: null,
      conditions: {},
      epoch: { increment: 1 },
    },
  });
}
