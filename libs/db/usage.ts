import type { MeteringLine, MeteringQuery } from '#libs/contract/metering';
import type { Reading } from '#libs/translate/metering';
import type { Database } from './database.ts';
import { Prisma } from './generated/client.ts';

/** Makes the periods of these objects agree with their readings. Writing a reading twice changes nothing. */
export async function writeReadings({ prisma }: Database, readings: Reading[]): Promise<void> {
  const given = Prisma.sql`jsonb_to_recordset(${JSON.stringify(readings)}::jsonb) AS r(
    uid text, "clusterId" text, namespace text, since timestamptz, at timestamptz, "hasEnded" boolean,
    cpu float8, memory float8, gpus float8, storage float8)`;
  await prisma.$transaction([
    prisma.$executeRaw`
      UPDATE "Usage" u SET "to" = greatest(u."from", r.at) FROM ${given}
      WHERE u.uid = r.uid AND u."to" IS NULL
        AND (r."hasEnded" OR (u.cpu, u.memory, u.gpus, u.storage) <> (r.cpu, r.memory, r.gpus, r.storage))`,
    prisma.$executeRaw`
      INSERT INTO "Usage" (uid, "from", "to", "tenantId", tenant, "clusterId", cluster, namespace, cpu, memory, gpus, storage)
      SELECT r.uid, coalesce(past."to", r.since), CASE WHEN r."hasEnded" THEN greatest(r.since, r.at) END,
        t.id, t.name, c.id, c.name, r.namespace, r.cpu, r.memory, r.gpus, r.storage
      FROM ${given} JOIN "Cluster" c ON c.id = r."clusterId" JOIN "Tenant" t ON t.id = c."tenantId",
        LATERAL (SELECT max("to") AS "to" FROM "Usage" WHERE uid = r.uid) past
      WHERE NOT (r."hasEnded" AND past."to" IS NOT NULL)
      ON CONFLICT DO NOTHING`,
  ]);
}

const GROUPS = { tenant: 'tenant', cluster: 'tenant, cluster', namespace: 'tenant, cluster, namespace' };

export function sumUsage(
  { prisma }: Database,
  { from, to, tenantId }: { from: Date; to: Date; tenantId?: string },
  { by, cluster }: Pick<MeteringQuery, 'by' | 'cluster'>,
): Promise<MeteringLine[]> {
  const group = Prisma.raw(GROUPS[by]);
  return prisma.$queryRaw`
    SELECT ${group}, sum(cpu * hours) AS "cpuHours", sum(memory * hours) / 2 ^ 30 AS "memoryGiBHours",
      sum(gpus * hours) AS "gpuHours", sum(storage * hours) / 2 ^ 30 AS "storageGiBHours", sum(awake * hours) AS "awakeHours"
    FROM "Usage", LATERAL (
      SELECT date_part('epoch', least("to", ${to}::timestamptz, now()) - greatest("from", ${from}::timestamptz)) / 3600 AS hours
    ) overlap
    WHERE ("to" IS NULL OR "to" > ${from}) AND hours > 0
      ${tenantId ? Prisma.sql`AND "tenantId" = ${tenantId}` : Prisma.empty}
      ${cluster ? Prisma.sql`AND cluster = ${cluster}` : Prisma.empty}
    GROUP BY ${group} ORDER BY ${group}`;
}
