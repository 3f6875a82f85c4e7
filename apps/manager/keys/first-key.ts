import type { Database } from '#libs/db/database';
import { hashToken } from '#libs/db/tokens';

const FIRST_KEY = 'first';

export async function hasAdministrator({ prisma }: Database): Promise<boolean> {
  const isValid = [{ expiresAt: null }, { expiresAt: { gt: new Date() } }];
  return (await prisma.apiKey.count({ where: { tenantId: null, OR: isValid } })) > 0;
}

/** Makes `token` the first administrator's key, in place of any earlier one. */
export async function setFirstKey({ prisma }: Database, token: string): Promise<void> {
  const hash = hashToken(token);
  await prisma.$transaction([
    prisma.apiKey.deleteMany({ where: { id: FIRST_KEY, hash: { not: hash } } }),
    prisma.apiKey.createMany({ data: { id: FIRST_KEY, name: 'admin', role: 'admin', hash }, skipDuplicates: true }),
  ]);
}
