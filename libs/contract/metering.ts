import { z } from 'zod';
import { moment, name } from './common.ts';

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

const time = z.union(
  [z.iso.datetime({ offset: true }), z.iso.date()],
  'Give a date or a time, such as 2027-01-31 or 2027-01-31T12:00:00Z',
);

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
