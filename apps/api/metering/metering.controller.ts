import { Body, Controller, Delete, Get, Put, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { type ApplyQuery, applyQuery, type WithNotices, withNotices } from '#libs/contract/apply';
import { MEASURES, METERING_CSV_EXAMPLE, metering, meteringQuery, prices } from '#libs/contract/metering';
import type { Metering, MeteringQuery, Prices } from '#libs/contract/metering';
import { Applying, type Said } from '../apply/write.ts';
import { Granted, type Grant } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { MeteringService } from './metering.service.ts';

const GROUPS = ['tenant', 'cluster', 'namespace'] as const;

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
  constructor(private readonly metering: MeteringService) {}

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
  getPrices(): Promise<Prices> {
    return this.metering.prices();
  }

  @Put('prices')
  @Operation({ summary: 'Set the prices, for all periods', needs: 'platform', returns: withNotices(prices) })
  putPrices(
    @Body({ schema: prices }) body: Prices,
    @Query({ schema: applyQuery }) _query: ApplyQuery,
    @Applying() said: Said,
  ): Promise<WithNotices<Prices>> {
    return this.metering.putPrices(body, said);
  }

  @Delete('prices')
  @Operation({ summary: 'Report no costs', needs: 'platform', status: 204 })
  deletePrices(): Promise<void> {
    return this.metering.deletePrices();
  }

  private async report(query: MeteringQuery, reply: FastifyReply, tenantId?: string): Promise<Metering | string> {
    const report = await this.metering.report(query, tenantId);
    if (query.format === 'json') return report;
    reply.type('text/csv');
    return asCsv(report, query.by);
  }
}
