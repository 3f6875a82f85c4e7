import { z } from 'zod';
import { duration } from './common.ts';
import { giveExample } from './examples.ts';
import { cron, timeZone } from './schedule.ts';

const force = z.boolean().default(false).describe('Also if pods that no controller owns are lost');

export const sleepPolicy = z.strictObject({
  afterIdle: z
    .union(
      [
        duration.refine((seconds) => seconds >= 5, 'Give at least 5 seconds'),
        // kubectl apply drops a null.
        z.literal('never').transform(() => null),
        z.null(),
      ],
      'Give whole seconds, a duration such as "30m", or "never"',
    )
    .prefault('30m')
    .describe('How long after the last call through the gateway. Null or "never" for never'),
  stopWorkloads: z.boolean().default(false).describe('Fall asleep when idle even though there are pods or CronJobs'),
  schedule: z
    .strictObject({
      sleep: cron.describe('When to stop the workloads and sleep'),
      wake: cron.optional(),
      timeZone,
    })
    .optional(),
  force,
});
export type SleepPolicy = z.infer<typeof sleepPolicy>;

export const DEFAULT_SLEEP_POLICY: SleepPolicy = sleepPolicy.parse({});

export const shownSleepPolicy = sleepPolicy.extend({ afterIdle: z.int().nullable() });

export const sleepRequest = z.strictObject({ force }).prefault({});
export type SleepRequest = z.infer<typeof sleepRequest>;
giveExample(sleepRequest, { force: false });
