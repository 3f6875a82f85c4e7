import type { ManagerContext } from './lifecycle/context.ts';
import type { PeriodicTask } from './periodic-task.ts';

const HOUR_MS = 3_600_000;
const USAGE_IN_FULL_MS = 90 * 24 * HOUR_MS;

/** Keeps the tables that only ever grow in bounds. */
export const retentionTask = ({ database, clock }: ManagerContext, auditDays: number): PeriodicTask => ({
  name: 'retention',
  everyMs: HOUR_MS,
  async run() {
    await database.auditEvents.removeOlderThan(auditDays);
    const hasSummed = await database.usage.sumOldestDay(new Date(clock.now() - USAGE_IN_FULL_MS));
    return hasSummed ? 0 : undefined;
  },
});
