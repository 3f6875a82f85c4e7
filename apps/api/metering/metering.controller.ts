import { Body, Controller, Delete, Get, Put, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { type ApplyQuery, applyQuery, type WithNotices, withNotices } from '#libs/contract/apply';
import { MEASURES, METERING_CSV_EXAMPLE, metering, meteringQuery, prices } from '#libs/contract/metering';
import type { Metering, MeteringLine, MeteringQuery, Prices } from '#libs/contract/metering';
import { Database } from '#libs/db/database';
import { Prisma } from '#libs/db/generated/client';
import { oneAtATime } from '#libs/db/one-at-a-time';
import { sumUsage } from '#libs/db/usage';
import { Applying, type Said, settingsToWrite } from '../apply/write.ts';
import { Granted, type Grant } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { Problem } from '../http/problem.ts';

const GROUPS = ['tenant', 'cluster', 'namespace'] as const;

const rounded = (value: number): number => Math.round(value * 1e6) / 1e6;

function priced(line: MeteringLine, list: Prices | undefined): MeteringLine {
  const cost = list && rounded(MEASURES.reduce((sum, measure) => sum + line[measure] * list[measure], 0));
  return { ...line, ...Object.fromEntries(MEASURES.map((measure) => [measure, rounded(line[measure])])), cost };
}

/** No cell needs quotes, or could be read as a formula: names are DNS labels, and the rest are numbers and codes. */
function asCsv({ items, currency }: Metering, by: MeteringQuery['by']): string {
  const columns = [
    ...GROUPS.slice(0, GROUPS.indexOf(by) + 1),
    ...MEASURES,
    ...(currency ? (['cost', 'currency'] as const) : []),
  ];
  const rows = items.map((line) => columns.map((column) => ({ ...line, currency })[column]));
  return [columns, ...rows].map((cells) => `${cells.join(',')}\r\n`).join('');
}

@Controller('v1')
export class MeteringController {
  constructor(private readonly database: Database) {}

  @Get('tenants/:tenant/metering')
  @Operation({
    summary: 'Read what a tenant has used in a period',
    needs: 'view',
    returns: metering,
    csv: METERING_CSV_EXAMPLE,
  })
  getMetering(
    @Granted() { tenant }: Grant,
    @Query({ schema: meteringQuery }) query: MeteringQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Metering | string> {
    return this.report(query, reply, tenant.id);
  }

  @Get('metering')
  @Operation({
    summary: 'Read what all tenants have used in a period',
    needs: 'platform',
    returns: metering,
    csv: METERING_CSV_EXAMPLE,
  })
  getAllMetering(
    @Query({ schema: meteringQuery }) query: MeteringQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Metering | string> {
    return this.report(query, reply);
  }

  @Get('prices')
  @Operation({ summary: 'Read the prices', needs: 'sign-in', returns: prices, fails: { 404: 'No prices are set.' } })
  async getPrices(): Promise<Prices> {
    const list = await this.priceList();
    if (!list) throw new Problem(404, 'No prices are set.');
    return list;
  }

  @Put('prices')
  @Operation({ summary: 'Set the prices, for all periods', needs: 'platform', returns: withNotices(prices) })
  putPrices(
    @Body({ schema: prices }) body: Prices,
    @Query({ schema: applyQuery }) _query: ApplyQuery,
    @Applying() said: Said,
  ): Promise<WithNotices<Prices>> {
    return oneAtATime(this.database, 'prices', async ({ installation }) => {
      const before = await installation.findFirstOrThrow();
      const stored =
        before.prices === null ? undefined : { settings: before.prices as Prices, applied: before.appliedPrices };
      const { settings, applied, notices } = settingsToWrite(body, said, stored);
      await installation.updateMany({ data: { prices: settings, appliedPrices: applied } });
      return { ...settings, notices };
    });
  }

  @Delete('prices')
  @Operation({ summary: 'Report no costs', needs: 'platform', status: 204 })
  async deletePrices(): Promise<void> {
    await this.database.prisma.installation.updateMany({ data: { prices: Prisma.DbNull } });
  }

  private async priceList(): Promise<Prices | undefined> {
    return (
      ((await this.database.prisma.installation.findFirstOrThrow({ select: { prices: true } }))
        .prices as Prices | null) ?? undefined
    );
  }

  private async report(query: MeteringQuery, reply: FastifyReply, tenantId?: string): Promise<Metering | string> {
    const now = new Date();
    const [from, to] = [
      new Date(query.from ?? Date.UTC(now.getUTCFullYear(), now.getUTCMonth())),
      new Date(query.to ?? now),
    ];
    if (from > to) throw Problem.inField(400, 'from', 'Give a time before "to".');
    const [lines, list] = await Promise.all([sumUsage(this.database, { from, to, tenantId }, query), this.priceList()]);
    const report = {
      from: from.toISOString(),
      to: to.toISOString(),
      currency: list?.currency,
      items: lines.map((line) => priced(line, list)),
    };
    if (query.format === 'json') return report;
    reply.type('text/csv');
    return asCsv(report, query.by);
  }
}
