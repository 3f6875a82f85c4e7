import type { PageQuery, Role } from '#libs/contract/common';
import type { AddMember } from '#libs/contract/members';
import { RANKS } from '#libs/contract/roles';
import { newId } from '#libs/domain/tokens';
import type { Member } from '../generated/client.ts';
import type { Connection } from '../postgres/connection.ts';
import { pageBy } from '../postgres/paging.ts';

export type MemberRecord = Member;

/** Those with a `tenantId` of null are platform administrators. */
export class Members {
  constructor(private readonly db: Connection) {}

  /**
   * The memberships of a user and of their groups. Of several in one tenant, the one that holds comes last: the highest
   * role, and the user's own before a group's. Only ASCII case is ignored: a stranger's Kelvin sign must not become a k.
   */
  of({ user, groups }: { user: string; groups: string[] }, ignoresCase: boolean): Promise<MemberRecord[]> {
    return this.db.prisma.$queryRaw`
      SELECT * FROM "Member" m
      WHERE (kind = 'user' AND lower(subject COLLATE "C") = lower(${user} COLLATE "C") AND (${ignoresCase} OR subject = ${user}))
        OR (kind = 'group' AND subject = ANY(${groups}))
      ORDER BY m.role DESC, m.kind DESC`;
  }

  page(tenantId: string | null, query: PageQuery): Promise<MemberRecord[]> {
    return this.db.prisma.member.findMany(pageBy('id', query, { tenantId }));
  }

  count(tenantId: string | null): Promise<number> {
    return this.db.prisma.member.count({ where: { tenantId } });
  }

  add(tenantId: string | null, member: AddMember): Promise<MemberRecord> {
    return this.db.prisma.member.create({ data: { id: newId(), tenantId, ...member } });
  }

  /** Also ends the keys and kubeconfigs that it has issued above that role. */
  setRole(tenantId: string, id: string, role: Role): Promise<MemberRecord | undefined> {
    return this.db.atomically(async ({ member, apiKey, credential }) => {
      const [updated] = await member.updateManyAndReturn({ where: { id, tenantId }, data: { role } });
      if (!updated) return undefined;
      const where = { memberId: id, role: { in: RANKS.slice(RANKS.indexOf(role) + 1) } };
      await apiKey.deleteMany({ where });
      await credential.deleteMany({ where });
      return updated;
    });
  }

  /** Resolves to whether it existed. */
  async remove(tenantId: string | null, id: string): Promise<boolean> {
    return (await this.db.prisma.member.deleteMany({ where: { id, tenantId } })).count > 0;
  }
}
