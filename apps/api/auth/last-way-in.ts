import type { Database } from '#libs/db/database';
import type { Prisma } from '#libs/db/generated/client';
import { oneAtATime } from '#libs/db/one-at-a-time';
import { Problem } from '../http/problem.ts';
import type { Settings } from '../settings.ts';

/** Runs a removal, and undoes it if nobody could act as a platform administrator afterwards. */
export function keepingAWayIn(
  database: Database,
  { oidc }: Settings,
  remove: (transaction: Prisma.TransactionClient) => Promise<void>,
): Promise<void> {
  return oneAtATime(database, 'platform access', async (transaction) => {
    await remove(transaction);
    const isValid = [{ expiresAt: null }, { expiresAt: { gt: new Date() } }];
    if (await transaction.apiKey.count({ where: { tenantId: null, OR: isValid } })) return;
    if (oidc && (await transaction.member.count({ where: { tenantId: null } }))) return;
    throw new Problem(
      409,
      'That would lock everyone out: it is the last way in for a platform administrator. Add another platform key or administrator first.',
    );
  });
}
