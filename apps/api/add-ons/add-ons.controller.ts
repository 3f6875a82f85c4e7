import { Body, Controller, Delete, Get, Param, Put, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { addOn, addOnContent, addOnName, addOnVersion, type AddOn, type AddOnContent } from '#libs/contract/add-ons';
import { pageOf, type Page } from '#libs/contract/common';
import { Operation } from '../http/operation.ts';
import { AddOnsService } from './add-ons.service.ts';

@Controller('v1/add-ons')
export class AddOnsController {
  constructor(private readonly addOns: AddOnsService) {}

  @Get()
  @Operation({ summary: 'List the versions of all add-ons', needs: 'platform', returns: pageOf(addOn) })
  async listAddOns(): Promise<Page<AddOn>> {
    return { items: await this.addOns.list() };
  }

  @Put(':name/:version')
  @Operation({
    summary: 'Define a version of an add-on. It can never be changed',
    needs: 'platform',
    returns: addOn,
    mayCreate: true,
    fails: { 409: 'This version exists with other contents.' },
  })
  async putAddOn(
    @Param('name', { schema: addOnName }) name: string,
    @Param('version', { schema: addOnVersion }) version: string,
    @Body({ schema: addOnContent }) content: AddOnContent,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<AddOn> {
    if (await this.addOns.put({ name, version }, content)) reply.status(201);
    return { name, version, type: content.chart ? 'chart' : 'manifests' };
  }

  @Delete(':name/:version')
  @Operation({
    summary: 'Delete a version of an add-on that no template names',
    needs: 'platform',
    status: 204,
    fails: { 409: 'A template names it.' },
  })
  deleteAddOn(@Param('name') name: string, @Param('version') version: string): Promise<void> {
    return this.addOns.delete({ name, version });
  }
}
