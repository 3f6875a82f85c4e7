import type { ClusterRecord, ConditionType, Readiness } from '#libs/domain/cluster';
import type { Database } from './database.ts';
import { storable } from './postgres/storable.ts';

/** Writes a condition unless the record has it. One that is about an earlier launch changes nothing. */
export async function setCondition(
  { prisma }: Database,
  { id, epoch, conditions }: ClusterRecord,
  type: ConditionType,
  { status, reason, message }: Readiness,
): Promise<void> {
  const shown = conditions[type];
  const text = message && storable(message, 1000);
  if (shown?.reason === reason && shown.message === text) return;
  const since = shown?.status === status ? shown.since : new Date().toISOString();
  const change = JSON.stringify({ [type]: { status, reason, message: text, since } });
  await prisma.$executeRaw`UPDATE "Cluster" SET conditions = conditions || ${change}::jsonb WHERE id = ${id} AND epoch = ${epoch}`;
}
