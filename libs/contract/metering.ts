import { z } from 'zod';
import { moment, name, time } from './common.ts';
import { EXAMPLE_TIME, giveExample } from './examples.ts';

export const MEASURES = ['cpuHours', 'memoryGiBHours', 'gpuHours', 'storageGiBHours', 'awakeHours'] as const;
export type Measure = (typeof MEASURES)[number];

const each = <Schema>(schema: Schema): Record<Measure, Schema> =>
  Object.fromEntries(MEASURES.map((measure) => [measure, schema])) as Record<Measure, Schema>;

/** The price of one of each. */
export const prices = z.strictObject({
  currency: z.string().regex(/^[A-Z]{3}$/, 'Give a code such as EUR'),
  ...each(z.number().min(0).max(1e9).default(0)),
});
export type Prices = z.infer<typeof prices>;
giveExample(prices, {
  currency: 'EUR',
  cpuHours: 0.03,
  memoryGiBHours: 0.004,
  gpuHours: 1.2,
  storageGiBHours: 0,
  awakeHours: 0,
});

export const meteringQuery = z.strictObject({
  from: time.optional().describe('By default the start of this month, in UTC'),
  to: time.optional().describe('Not included. By default now'),
  by: z.enum(['tenant', 'cluster', 'namespace']).default('cluster'),
  cluster: name.optional(),
  format: z.enum(['json', 'csv']).default('json'),
});
export type MeteringQuery = z.infer<typeof meteringQuery>;

const line = z.object({
  tenant: z.string(),
  cluster: z.string().optional(),
  namespace: z.string().optional().describe("Empty for a cluster's hours awake"),
  ...each(z.number()),
  cost: z.number().optional(),
});
export type MeteringLine = z.infer<typeof line>;

export const metering = z.object({ from: moment, to: moment, currency: z.string().optional(), items: z.array(line) });
export type Metering = z.infer<typeof metering>;
giveExample(metering, {
  from: '2027-01-01T00:00:00.000Z',
  to: EXAMPLE_TIME,
  currency: 'EUR',
  items: [{ tenant: 'team-a', cluster: 'dev', ...each(0), cpuHours: 40, awakeHours: 20, cost: 1.2 }],
});

export const METERING_CSV_EXAMPLE = `tenant,cluster,${MEASURES.join(',')}\r\nteam-a,dev,40,0,0,0,20\r\n`;
