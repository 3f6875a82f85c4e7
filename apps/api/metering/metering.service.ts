import { Injectable } from '@nestjs/common';
import type { WithNotices } from '#libs/contract/apply';
import { MEASURES, type Metering, type MeteringLine, type MeteringQuery, type Prices } from '#libs/contract/metering';
import { Database } from '#libs/db/database';
import { settingsToWrite, type Said } from '../apply/write.ts';
import { Problem } from '../http/problem.ts';

const rounded = (value: number): number => Math.round(value * 1e6) / 1e6;

function priced(line: MeteringLine, list: Prices | null): MeteringLine {
  const cost = list ? rounded(MEASURES.reduce((sum, measure) => sum + line[measure] * list[measure], 0)) : undefined;
  return { ...line, ...Object.fromEntries(MEASURES.map((measure) => [measure, rounded(line[measure])])), cost };
}

@Injectable()
export class MeteringService {
  constructor(private readonly database: Database) {}

  /** Of one tenant, or of all. */
  async report(query: MeteringQuery, tenantId?: string): Promise<Metering> {
    const now = new Date();
    const from = new Date(query.from ?? Date.UTC(now.getUTCFullYear(), now.getUTCMonth()));
    const to = new Date(query.to ?? now);
    if (from > to) throw Problem.inField(400, 'from', 'Give a time before "to".');
    const { usage, installationRow } = this.database;
    const [lines, { prices }] = await Promise.all([usage.sum({ from, to, tenantId }, query), installationRow.read()]);
    const items = lines.map((line) => priced(line, prices));
    return { from: from.toISOString(), to: to.toISOString(), currency: prices?.currency, items };
  }

  async prices(): Promise<Prices> {
    const { prices } = await this.database.installationRow.read();
    if (!prices) throw new Problem(404, 'No prices are set.');
    return prices;
  }

  putPrices(body: Prices, said: Said): Promise<WithNotices<Prices>> {
    return this.database.oneAtATime('prices', async ({ installationRow }) => {
      const { prices, appliedPrices } = await installationRow.read();
      const { settings, applied, notices } = settingsToWrite(
        body,
        said,
        prices && { settings: prices, applied: appliedPrices },
      );
      await installationRow.setPrices(settings, applied);
      return { ...settings, notices };
    });
  }

  deletePrices(): Promise<void> {
    return this.database.installationRow.setPrices(null);
  }
}
