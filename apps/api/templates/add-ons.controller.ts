import { Body, Controller, Delete, Get, Param, Put, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { addOn, addOnContent, addOnName, addOnVersion, type AddOn, type AddOnContent } from '#libs/contract/add-ons';
import { pageOf, type Page } from '#libs/contract/common';
import { Database } from '#libs/db/database';
import { oneAtATime } from '#libs/db/one-at-a-time';
import { describeError } from '#libs/runtime/errors';
import { equivalent } from '#libs/domain/compare';
import { Operation } from '../http/operation.ts';
import { Problem } from '../http/problem.ts';
import { requireChart } from '#libs/add-ons/helm';
import { parseManifests } from '#libs/add-ons/manifests';
import { CATALOGUE_LOCK, specOf } from './templates.service.ts';

async function requireReadable({ manifests, chart }: AddOnContent): Promise<void> {
  if (chart?.archive) {
    await requireChart(chart.archive).catch((error: unknown) => {
      throw Problem.inField(
        400,
        'chart.archive',
        `Give a chart as "helm package" writes it. ${describeError(error).slice(0, 300)}`,
      );
    });
  }
  try {
    if (manifests && parseManifests(manifests).length === 0) throw new Error('it has no object');
  } catch (error) {
    throw Problem.inField(400, 'manifests', `${describeError(error).split('\n')[0]}`);
  }
}

@Controller('v1/add-ons')
export class AddOnsController {
  constructor(private readonly database: Database) {}

  @Get()
  @Operation({ summary: 'List the versions of all add-ons', needs: 'platform', returns: pageOf(addOn) })
  async listAddOns(): Promise<Page<AddOn>> {
    const items = await this.database.prisma.$queryRaw<AddOn[]>`
      SELECT name, version, CASE WHEN content ? 'chart' THEN 'chart' ELSE 'manifests' END AS type FROM "AddOn" ORDER BY name, version`;
    return { items };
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
    const { addOn: table } = this.database.prisma;
    await requireReadable(content);
    const { count } = await table.createMany({ data: { name, version, content }, skipDuplicates: true });
    if (count > 0) reply.status(201);
    else if (!equivalent((await table.findUnique({ where: { name_version: { name, version } } }))?.content, content)) {
      throw new Problem(409, `${name} ${version} exists with other contents. Give these a new version.`);
    }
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
    return oneAtATime(this.database, CATALOGUE_LOCK, async ({ template, addOn: table }) => {
      const user = (await template.findMany()).find((row) =>
        specOf(row).addOns.some((use) => use.name === name && use.version === version),
      );
      if (user) throw new Problem(409, `The template "${user.name}" names it. Change that first.`);
      const { count } = await table.deleteMany({ where: { name, version } });
      if (count === 0) throw new Problem(404, `There is no add-on ${name} ${version}.`);
    });
  }
}
