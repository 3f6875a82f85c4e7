import { z } from 'zod';
import { exampleOf, giveExample } from './examples.ts';

export const LONGEST_WAIT_SECONDS = 600;

const DEEPEST_JSON = 50;

function isStorable(value: unknown, depth = 0): boolean {
  if (typeof value === 'string') return value.isWellFormed() && !value.includes('\0');
  if (typeof value !== 'object' || value === null) return true;
  return (
    depth < DEEPEST_JSON && Object.entries(value).every((entry) => entry.every((each) => isStorable(each, depth + 1)))
  );
}

export const NAME_HELP = 'Use 1 to 63 lowercase letters, digits and hyphens, with no hyphen at either end';

export const name = z
  .string('Give a name, in quotes')
  .regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, NAME_HELP)
  .meta({ maxLength: 63 });

export const isDnsLabel = (text: string): boolean => name.safeParse(text).success;

export const id = z.string('Give an id, in quotes').regex(/^[a-z0-9]{1,63}$/, 'That is no id');

/** Free text on one line. */
export const text = (longest: number): z.ZodString =>
  z
    .string('Give text, in quotes')
    .max(longest)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'Leave out control characters');

/** Text of any number of lines. Postgres holds neither a NUL nor half a character. */
export const longText = z.string('Give text, in quotes').refine(isStorable, 'Leave out NUL and broken characters');

/** An object of any shape that Postgres can hold. */
export const freeObject = z
  .record(z.string(), z.unknown())
  .refine(isStorable, `Leave out NUL and broken characters, and nest no deeper than ${DEEPEST_JSON} levels`);

export const role = z.enum(['admin', 'edit', 'view']);
export type Role = z.infer<typeof role>;

export const moment = z.iso.datetime();

const TIME_HELP = 'Give a date or a time, such as 2027-01-31 or 2027-01-31T12:00:00Z';

/** An end of a period that is asked about. Neither Postgres nor a reply can take every year that it could name. */
export const time = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], TIME_HELP)
  .transform((given) => new Date(given))
  .refine((date) => date.getUTCFullYear() >= 1000 && date.getUTCFullYear() <= 9999, 'Give a year from 1000 to 9999');

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };
const DURATION = /^(\d+[smhd])+$/;

function secondsIn(duration: string | number): number {
  if (typeof duration === 'number') return duration;
  const parts = [...duration.matchAll(/(\d+)([smhd])/g)];
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0), 0);
}

const DURATION_HELP = 'Give whole seconds, or a duration such as "90m", "12h" or "30d"';

/** Seconds, or a duration such as `1h30m`. It is read as seconds. */
export const duration = z
  .union([z.int(), z.string().max(20).regex(DURATION, DURATION_HELP)], DURATION_HELP)
  .transform(secondsIn)
  .refine((seconds) => seconds >= 1 && seconds <= 365 * 86_400, 'Give a time from 1 second to 365 days')
  .describe(DURATION_HELP);

export const waitQuery = z.strictObject({
  wait: z.coerce
    .number('Give a number of seconds')
    .min(0)
    .max(LONGEST_WAIT_SECONDS)
    .default(0)
    .describe('Seconds to wait for the outcome'),
});
export type WaitQuery = z.infer<typeof waitQuery>;

export const pageQuery = z.strictObject({
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  after: text(200).optional().describe('The "next" of the page before'),
});
export type PageQuery = z.infer<typeof pageQuery>;

/** For lists whose items are numbered in the order of their arrival. */
export const newestFirstQuery = pageQuery.extend({
  after: z
    .string()
    .regex(/^\d{1,18}$/, 'Give the "next" of the page before')
    .optional(),
});

export interface Page<Item> {
  items: Item[];
  next?: string;
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  const page = z.object({ items: z.array(item), next: z.string().optional() });
  giveExample(page, { items: [exampleOf(item)] });
  return page;
}

/** RFC 9457. */
export const problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  errors: z.array(z.object({ field: z.string(), detail: z.string() })).optional(),
});
export type ProblemDetails = z.infer<typeof problem>;
