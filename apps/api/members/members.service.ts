import { Injectable } from '@nestjs/common';
import type { Page, PageQuery } from '#libs/contract/common';
import type { AddMember, Member, UpdateMember } from '#libs/contract/members';
import { Database } from '#libs/db/database';
import { type Member as MemberRow, Prisma } from '#libs/db/generated/client';
import { oneAtATime } from '#libs/db/one-at-a-time';
import { newId } from '#libs/domain/tokens';
import { rolesAbove } from '../auth/access.ts';
import { keepingAWayIn } from '../auth/last-way-in.ts';
import { pageBy, toPage } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';
import { Settings } from '../settings.ts';
import { membershipsOf } from './memberships.ts';

const MOST_MEMBERS = 1000;

const show = ({ id, kind, subject, role, createdAt }: MemberRow): Member => ({
  id,
  kind,
  subject,
  role,
  createdAt: createdAt.toISOString(),
});

const noSuchMember = (id: string): Problem => new Problem(404, `There is no member with the id "${id}".`);

/** Those with a `tenantId` of null are platform administrators. */
@Injectable()
export class MembersService {
  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
  ) {}

  add(tenantId: string | null, request: AddMember): Promise<Member> {
    return oneAtATime(this.database, `members ${tenantId}`, async (transaction) => {
      const { member } = transaction;
      if ((await member.count({ where: { tenantId } })) >= MOST_MEMBERS) {
        throw new Problem(403, `There may be ${MOST_MEMBERS} members. Use a group.`);
      }
      const { kind, subject } = request;
      const alike = await membershipsOf(transaction, this.settings, { user: subject, groups: [subject] });
      if (alike.some((each) => each.tenantId === tenantId && each.kind === kind))
        throw Problem.inField(409, 'subject', `That ${kind} is a member already.`);
      return show(await member.create({ data: { id: newId(), tenantId, ...request } }));
    });
  }

  async list(tenantId: string | null, query: PageQuery): Promise<Page<Member>> {
    const rows = await this.database.prisma.member.findMany(pageBy('id', query, { tenantId }));
    return toPage(rows.map(show), query, ({ id }) => id);
  }

  update(tenantId: string, id: string, { role }: UpdateMember): Promise<Member> {
    return this.database.prisma.$transaction(async ({ member, apiKey, credential }) => {
      const [updated] = await member.updateManyAndReturn({ where: { id, tenantId }, data: { role } });
      if (!updated) throw noSuchMember(id);
      const where = { memberId: id, role: { in: rolesAbove(role) } };
      await apiKey.deleteMany({ where });
      await credential.deleteMany({ where });
      return show(updated);
    });
  }

  remove(tenantId: string | null, id: string): Promise<void> {
    const remove = async ({ member }: Prisma.TransactionClient): Promise<void> => {
      const { count } = await member.deleteMany({ where: { id, tenantId } });
      if (count === 0) throw noSuchMember(id);
    };
    return tenantId ? remove(this.database.prisma) : keepingAWayIn(this.database, this.settings, remove);
  }
}
