import { Body, Controller, Delete, Get, Param, Patch, Post, Query } from '@nestjs/common';
import { pageOf, pageQuery, type Page, type PageQuery } from '#libs/contract/common';
import {
  addMember,
  member,
  updateMember,
  type AddMember,
  type Member,
  type UpdateMember,
} from '#libs/contract/members';
import { Granted, type Grant } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { MembersService } from './members.service.ts';

@Controller('v1/tenants/:tenant/members')
export class MembersController {
  constructor(private readonly members: MembersService) {}

  @Post()
  @Operation({
    summary: 'Give a user or a group a role',
    needs: 'admin',
    status: 201,
    returns: member,
    fails: { 403: 'There are too many members.', 409: 'It is a member already.' },
  })
  addMember(@Granted() { tenant }: Grant, @Body({ schema: addMember }) body: AddMember): Promise<Member> {
    return this.members.add(tenant.id, body);
  }

  @Get()
  @Operation({ summary: "List a tenant's members", needs: 'view', returns: pageOf(member) })
  listMembers(@Granted() { tenant }: Grant, @Query({ schema: pageQuery }) query: PageQuery): Promise<Page<Member>> {
    return this.members.list(tenant.id, query);
  }

  @Patch(':id')
  @Operation({
    summary: "Change a member's role, and end its keys and kubeconfigs above that",
    needs: 'admin',
    returns: member,
  })
  updateMember(
    @Granted() { tenant }: Grant,
    @Param('id') id: string,
    @Body({ schema: updateMember }) body: UpdateMember,
  ): Promise<Member> {
    return this.members.update(tenant.id, id, body);
  }

  @Delete(':id')
  @Operation({ summary: 'Remove a member, and end its keys and kubeconfigs', needs: 'admin', status: 204 })
  removeMember(@Granted() { tenant }: Grant, @Param('id') id: string): Promise<void> {
    return this.members.remove(tenant.id, id);
  }
}
