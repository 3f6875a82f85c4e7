import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { pageOf, pageQuery, type Page, type PageQuery } from '#libs/contract/common';
import { addAdministrator, member, type AddAdministrator, type Member } from '#libs/contract/members';
import { Operation } from '../http/operation.ts';
import { MembersService } from './members.service.ts';

@Controller('v1/administrators')
export class AdministratorsController {
  constructor(private readonly members: MembersService) {}

  @Post()
  @Operation({
    summary: 'Make a user or a group a platform administrator',
    needs: 'platform',
    status: 201,
    returns: member,
    fails: { 403: 'There are too many administrators.', 409: 'It is one already.' },
  })
  addAdministrator(@Body({ schema: addAdministrator }) body: AddAdministrator): Promise<Member> {
    return this.members.add(null, { ...body, role: 'admin' });
  }

  @Get()
  @Operation({ summary: 'List the platform administrators', needs: 'platform', returns: pageOf(member) })
  listAdministrators(@Query({ schema: pageQuery }) query: PageQuery): Promise<Page<Member>> {
    return this.members.list(null, query);
  }

  @Delete(':id')
  @Operation({
    summary: 'Remove an administrator, and end its keys and kubeconfigs',
    needs: 'platform',
    status: 204,
    fails: { 409: 'It is the last way in for a platform administrator.' },
  })
  removeAdministrator(@Param('id') id: string): Promise<void> {
    return this.members.remove(null, id);
  }
}
