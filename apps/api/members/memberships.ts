import type { Member, Prisma } from '#libs/db/generated/client';
import type { Identity } from '../auth/id-tokens.ts';
import type { Settings } from '../settings.ts';

/**
 * The memberships of a user and of their groups. Of several in one tenant, the one that holds comes last: the highest
 * role, and the user's own before a group's.
 */
export function membershipsOf(
  prisma: Prisma.TransactionClient,
  { oidc }: Settings,
  { user, groups }: Identity,
): Promise<Member[]> {
  // Other claims are ids, in which case counts. Only ASCII is folded: a stranger's Kelvin sign must not become a k.
  const isAddress = (oidc?.usernameClaim ?? 'email') === 'email';
  return prisma.$queryRaw`
    SELECT * FROM "Member" m
    WHERE (kind = 'user' AND lower(subject COLLATE "C") = lower(${user} COLLATE "C") AND (${isAddress} OR subject = ${user}))
      OR (kind = 'group' AND subject = ANY(${groups}))
    ORDER BY m.role DESC, m.kind DESC`;
}
