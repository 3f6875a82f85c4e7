import type { Database } from '#libs/db/database';
import { ENVIRONMENT_KEY } from '#libs/db/repositories/keys';
import { hashToken } from '#libs/domain/tokens';
import type { Logger } from '#libs/runtime/logger';

export const isKnownKey = async ({ keys }: Database, token: string): Promise<boolean> =>
  (await keys.withHash(hashToken(token))) !== null;

/** Makes the value of VCM_ADMIN_TOKEN a platform administrator's key, in place of any earlier one. */
export async function setEnvironmentKey(database: Database, token: string, log: Logger): Promise<void> {
  const hash = hashToken(token);
  if (await database.keys.wasRevoked(hash)) log.warn('VCM_ADMIN_TOKEN holds a key that was revoked, and is ignored');
  else if (!(await isKnownKey(database, token))) await database.keys.setFirstKey(ENVIRONMENT_KEY, hash);
}
