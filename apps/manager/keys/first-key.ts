import type { Database } from '#libs/db/database';
import { hashToken } from '#libs/db/tokens';

export async function isKnownKey({ prisma }: Database, token: string): Promise<boolean> {
  return (await prisma.apiKey.count({ where: { hash: hashToken(token) } })) > 0;
}

/** Makes `token` a platform administrator's key, in place of any earlier one from the same `source`. */
export async function setFirstKey(database: Database, source: 'environment' | 'saved', token: string): Promise<void> {
  if (await isKnownKey(database, token)) return;
  const hash = hashToken(token);
  const create = { id: source, name: source, role: 'admin', hash } as const;
  await database.prisma.apiKey.upsert({ where: { id: source }, create, update: { hash } });
}
