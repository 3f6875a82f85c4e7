import type { Database } from './database.ts';
import { Prisma } from './generated/client.ts';

/** What the last probe of the super cluster's network has found. */
export type IsolationVerdict = {
  /** Why tenants are not known to be kept apart. Left out if they are. */
  fault?: string;
  at: string;
};

export async function readIsolation({ prisma }: Database): Promise<IsolationVerdict | undefined> {
  const { isolation } = await prisma.installation.findFirstOrThrow({ select: { isolation: true } });
  return (isolation as IsolationVerdict | null) ?? undefined;
}

export async function writeIsolation({ prisma }: Database, fault: string | undefined): Promise<void> {
  await prisma.installation.updateMany({ data: { isolation: { fault, at: new Date().toISOString() } } });
}

export async function forgetIsolation({ prisma }: Database): Promise<void> {
  await prisma.installation.updateMany({ data: { isolation: Prisma.DbNull } });
}
