import { Cron } from 'croner';
import { text } from './common.ts';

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

export const cron = text(100).refine(
  (pattern) => pattern.trim().split(/\s+/).length === 5 && occurs(pattern, 'UTC'),
  'Give five cron fields that come round, such as "0 19 * * 1-5"',
);

export const timeZone = text(50)
  .refine((zone) => occurs('0 0 * * *', zone), 'Name a zone, such as Europe/Paris')
  .default('UTC');
