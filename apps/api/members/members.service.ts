import { Injectable } from '@nestjs/common';
import type { Page, PageQuery } from '#libs/contract/common';
import type { AddMember, Member, UpdateMember } from '#libs/contract/members';
import { Database } from '#libs/db/database';
import type { Repositories } from '#libs/db/repositories/index';
import type { MemberRecord } from '#libs/db/repositories/members';
import { keepingAWayIn } from '../auth/last-way-in.ts';
import { toPage } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';
import { Settings, usersAreAddresses } from '../settings.ts';

const MOST_MEMBERS = 1000;

const show = ({ id, kind, subject, role, createdAt }: MemberRecord): Member => ({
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
    return this.database.oneAtATime(`members ${tenantId}`, async ({ members }) => {
      if ((await members.count(tenantId)) >= MOST_MEMBERS) {
        throw new Problem(403, `There may be ${MOST_MEMBERS} members. Use a group.`);
      }
      const { kind, subject } = request;
      const alike = await members.of({ user: subject, groups: [subject] }, usersAreAddresses(this.settings));
      if (alike.some((each) => each.tenantId === tenantId && each.kind === kind))
        throw Problem.inField(409, 'subject', `That ${kind} is a member already.`);
      return show(await members.add(tenantId, request));
    });
  }

  async list(tenantId: string | null, query: PageQuery): Promise<Page<Member>> {
    const rows = await this.database.members.page(tenantId, query);
    return toPage(rows.map(show), query, ({ id }) => id);
  }

  async update(tenantId: string, id: string, { role }: UpdateMember): Promise<Member> {
    const updated = await this.database.members.setRole(tenantId, id, role);
    if (!updated) throw noSuchMember(id);
    return show(updated);
  }

  remove(tenantId: string | null, id: string): Promise<void> {
    const remove = async ({ members }: Repositories): Promise<void> => {
      if (!(await members.remove(tenantId, id))) throw noSuchMember(id);
    };
    return tenantId ? remove(this.database) : keepingAWayIn(this.database, this.settings, remove);
  }
}
