import { Cron } from 'croner';
import { z } from 'zod';
import { duration, text } from './common.ts';

export function nextTime(pattern: string, timezone: string, after = new Date()): Date | undefined {
  return new Cron(pattern, { timezone }).nextRun(after) ?? undefined;
}

const occurs = (pattern: string, timezone: string): boolean => {
  try {
    return nextTime(pattern, timezone) !== undefined;
  } catch {
    return false;
  }
};

const cron = text(100).refine(
  (pattern) => pattern.trim().split(/\s+/).length === 5 && occurs(pattern, 'UTC'),
  'Give five cron fields that come round, such as "0 19 * * 1-5"',
);

const force = z.boolean().default(false).describe('Also if pods that no controller owns are lost');

export const sleepPolicy = z.strictObject({
  afterIdle: duration
    .refine((seconds) => seconds >= 5, 'Give at least 5 seconds')
    .nullable()
    .prefault('30m')
    .describe('How long after the last call through the gateway. Null for never'),
  stopWorkloads: z.boolean().default(false).describe('Fall asleep when idle even though there are pods or CronJobs'),
  schedule: z
    .strictObject({
      sleep: cron.describe('When to stop the workloads and sleep'),
      wake: cron.optional(),
      timeZone: text(50)
        .refine((zone) => occurs('0 0 * * *', zone), 'Name a zone, such as Europe/Paris')
        .default('UTC'),
    })
    .optional(),
  force,
});
export type SleepPolicy = z.infer<typeof sleepPolicy>;

export const DEFAULT_SLEEP_POLICY: SleepPolicy = sleepPolicy.parse({});

export const shownSleepPolicy = sleepPolicy.extend({ afterIdle: z.int().nullable() });

export const sleepRequest = z.strictObject({ force }).prefault({});
export type SleepRequest = z.infer<typeof sleepRequest>;
