import type { Database, Transaction } from '#libs/db/database';
import { Problem } from '../http/problem.ts';
import type { Settings } from '../settings.ts';

/** Runs a removal, and undoes it if nobody could act as a platform administrator afterwards. */
export function keepingAWayIn(
  database: Database,
  { oidc }: Settings,
  remove: (transaction: Transaction) => Promise<void>,
): Promise<void> {
  return database.oneAtATime('platform access', async (transaction) => {
    await remove(transaction);
    if (await transaction.keys.countValid(null)) return;
    if (oidc && (await transaction.members.count(null))) return;
    throw new Problem(
      409,
      'That would lock everyone out: it is the last way in for a platform administrator. Add another platform key or administrator first.',
    );
  });
}
