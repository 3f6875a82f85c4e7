import type { Database } from '#libs/db/database';
import type { Prisma } from '#libs/db/generated/client';
import { hashToken } from '#libs/domain/tokens';
import type { Logger } from '#libs/runtime/logger';

export const ENVIRONMENT = 'environment';

export async function isKnownKey({ prisma }: Database, token: string): Promise<boolean> {
  return (await prisma.apiKey.count({ where: { hash: hashToken(token) } })) > 0;
}

/** Makes `token` a platform administrator's key, in place of any earlier one from the same `source`. */
export async function setFirstKey(
  database: Database,
  source: typeof ENVIRONMENT | 'saved',
  token: string,
): Promise<void> {
  if (await isKnownKey(database, token)) return;
  const hash = hashToken(token);
  const create = { id: source, name: source, role: 'admin', hash } as const;
  await database.prisma.apiKey.upsert({ where: { id: source }, create, update: { hash } });
}

export async function setEnvironmentKey(database: Database, token: string, log: Logger): Promise<void> {
  if (await database.prisma.installation.count({ where: { revokedTokens: { has: hashToken(token) } } }))
    log.warn('VCM_ADMIN_TOKEN holds a key that was revoked, and is ignored');
  else await setFirstKey(database, ENVIRONMENT, token);
}

/** To be called as the key is revoked, since the variable still holds it at the next start. */
export async function barEnvironmentKey({ apiKey, installation }: Prisma.TransactionClient): Promise<void> {
  const key = await apiKey.findUnique({ where: { id: ENVIRONMENT } });
  if (key) await installation.updateMany({ data: { revokedTokens: { push: key.hash } } });
}
