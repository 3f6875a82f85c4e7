import { Body, Controller, Delete, Get, Param, Put, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { type ApplyQuery, applyQuery, type WithNotices, withNotices } from '#libs/contract/apply';
import { name as validName, pageOf, pageQuery, type Page, type PageQuery } from '#libs/contract/common';
import { putTemplate, template, type PutTemplate, type Template } from '#libs/contract/templates';
import { Applying, type Said } from '../apply/write.ts';
import { Caller, type Principal } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { etagOf, Preconditions, type Precondition } from '../http/preconditions.ts';
import { showTemplate, TemplatesService } from './templates.service.ts';

@Controller('v1/templates')
export class TemplatesController {
  constructor(private readonly templates: TemplatesService) {}

  @Get()
  @Operation({ summary: 'List the templates that your tenants may use', needs: 'sign-in', returns: pageOf(template) })
  listTemplates(@Caller() caller: Principal, @Query({ schema: pageQuery }) query: PageQuery): Promise<Page<Template>> {
    return this.templates.list(caller, query);
  }

  @Get(':template')
  @Operation({ summary: 'Read a template', needs: 'sign-in', returns: template })
  async getTemplate(
    @Caller() caller: Principal,
    @Param('template') name: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Template> {
    const row = await this.templates.find(caller, name);
    reply.header('etag', etagOf(row));
    return showTemplate(row, caller);
  }

  @Put(':template')
  @Operation({
    summary: 'Define a template. Its clusters follow it',
    needs: 'platform',
    returns: withNotices(template),
    mayCreate: true,
  })
  async putTemplate(
    @Caller() caller: Principal,
    @Param('template', { schema: validName }) name: string,
    @Body({ schema: putTemplate }) body: PutTemplate,
    @Query({ schema: applyQuery }) _query: ApplyQuery,
    @Applying() said: Said,
    @Preconditions() precondition: Precondition,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<WithNotices<Template>> {
    const { row, isNew, notices } = await this.templates.put(name, body, precondition, said);
    reply.status(isNew ? 201 : 200).header('etag', etagOf(row));
    return { ...showTemplate(row, caller), notices };
  }

  @Delete(':template')
  @Operation({
    summary: 'Delete a template that nothing uses',
    needs: 'platform',
    status: 204,
    fails: { 409: "It has clusters, or is a tenant's default." },
  })
  deleteTemplate(@Param('template') name: string, @Preconditions() precondition: Precondition): Promise<void> {
    return this.templates.delete(name, precondition);
  }
}
