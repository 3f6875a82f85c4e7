import type { ClusterRecord, ConditionType, Readiness } from './cluster-record.ts';
import type { Database } from './database.ts';

/** Writes a condition unless the record has it. One that is about an earlier launch changes nothing. */
export async function setCondition(
  { prisma }: Database,
  { id, epoch, conditions }: ClusterRecord,
  type: ConditionType,
  { status, reason, message }: Readiness,
): Promise<void> {
  const shown = conditions[type];
  // Messages quote other programs, and JSON in Postgres holds neither a NUL nor half a character.
  const text = message?.slice(0, 1000).replaceAll('\0', '').toWellFormed();
  if (shown?.reason === reason && shown.message === text) return;
  const since = shown?.status === status ? shown.since : new Date().toISOString();
  const change = JSON.stringify({ [type]: { status, reason, message: text, since } });
  await prisma.$executeRaw`UPDATE "Cluster" SET conditions = conditions || ${change}::jsonb WHERE id = ${id} AND epoch = ${epoch}`;
}
