import type { MeteringLine, MeteringQuery } from '#libs/contract/metering';
import type { Reading } from '#libs/domain/reading';
import { Prisma } from '../generated/client.ts';
import { nowIn, type Connection } from '../postgres/connection.ts';

const GROUPS = { tenant: 'tenant', cluster: 'tenant, cluster', namespace: 'tenant, cluster, namespace' };

/** The periods in which pods, claims and awake clusters took the same amounts. */
export class Usage {
  constructor(private readonly db: Connection) {}

  /**
   * Makes the periods of these objects agree with their readings. Writing a reading twice changes nothing. Days that
   * have been summed no longer tell which objects they count, so nothing is added to them.
   */
  writeReadings(readings: Reading[]): Promise<void> {
    const given = Prisma.sql`jsonb_to_recordset(${JSON.stringify(readings)}::jsonb) AS r(
      uid text, "clusterId" text, namespace text, since timestamptz, at timestamptz, "hasEnded" boolean,
      cpu float8, memory float8, gpus float8, storage float8)`;
    return this.db.atomically(async (prisma) => {
      await prisma.$executeRaw`
        UPDATE "Usage" u SET "to" = greatest(u."from", r.at) FROM ${given}
        WHERE u.uid = r.uid AND u."to" IS NULL
          AND (r."hasEnded" OR (u.cpu, u.memory, u.gpus, u.storage) <> (r.cpu, r.memory, r.gpus, r.storage))`;
      await prisma.$executeRaw`
        INSERT INTO "Usage" (uid, "from", "to", "tenantId", tenant, "clusterId", cluster, namespace, cpu, memory, gpus, storage)
        SELECT r.uid, greatest(coalesce(past."to", r.since), i."usageSummedUntil"),
          CASE WHEN r."hasEnded" THEN greatest(r.since, r.at) END,
          t.id, t.name, c.id, c.name, r.namespace, r.cpu, r.memory, r.gpus, r.storage
        FROM ${given} JOIN "Cluster" c ON c.id = r."clusterId" JOIN "Tenant" t ON t.id = c."tenantId",
          LATERAL (SELECT max("to") AS "to" FROM "Usage" WHERE uid = r.uid) past, "Installation" i
        WHERE NOT (r."hasEnded" AND (past."to" IS NOT NULL OR r.since < coalesce(i."usageSummedUntil", '-infinity')))
        ON CONFLICT DO NOTHING`;
    });
  }

  /** Those of pods and claims that have not ended. */
  openPeriods(): Promise<{ id: bigint; uid: string; clusterId: string }[]> {
    return this.db.prisma.usage.findMany({
      where: { to: null, awake: 0 },
      select: { id: true, uid: true, clusterId: true },
    });
  }

  async endPeriods(ids: bigint[]): Promise<void> {
    await this.db.prisma.usage.updateMany({ where: { id: { in: ids }, to: null }, data: { to: nowIn(this.db) } });
  }

  sum(
    { from, to, tenantId }: { from: Date; to: Date; tenantId?: string },
    { by, cluster }: Pick<MeteringQuery, 'by' | 'cluster'>,
  ): Promise<MeteringLine[]> {
    const group = Prisma.raw(GROUPS[by]);
    return this.db.prisma.$queryRaw`
      SELECT ${group}, sum(cpu * hours) AS "cpuHours", sum(memory * hours) / 2 ^ 30 AS "memoryGiBHours",
        sum(gpus * hours) AS "gpuHours", sum(storage * hours) / 2 ^ 30 AS "storageGiBHours", sum(awake * hours) AS "awakeHours"
      FROM "Usage", LATERAL (
        SELECT date_part('epoch', least("to", ${to}::timestamptz, ${nowIn(this.db)}::timestamptz) - greatest("from", ${from}::timestamptz)) / 3600 AS hours
      ) overlap
      WHERE ("to" IS NULL OR "to" > ${from}) AND hours > 0
        ${tenantId ? Prisma.sql`AND "tenantId" = ${tenantId}` : Prisma.empty}
        ${cluster ? Prisma.sql`AND cluster = ${cluster}` : Prisma.empty}
      GROUP BY ${group} ORDER BY ${group}`;
  }

  /**
   * Takes the oldest UTC day that ended before `limit` and is not summed yet, and replaces the periods within it by one
   * for each namespace, with the same totals. Resolves to false if there is no such day.
   */
  sumOldestDay(limit: Date): Promise<boolean> {
    return this.db.atomically(async (prisma) => {
      const [day] = await prisma.$queryRaw<{ start: Date; end: Date }[]>`
        SELECT start, start + interval '24 hours' AS "end" FROM (
          SELECT date_trunc('day', min("to"), 'UTC') AS start FROM "Usage"
          WHERE "to" >= (SELECT coalesce("usageSummedUntil", '-infinity') FROM "Installation")
        ) oldest WHERE start + interval '24 hours' <= ${limit}`;
      if (!day) return false;
      const mean = (column: string): Prisma.Sql =>
        Prisma.raw(`sum(${column} * seconds) / date_part('epoch', max("to") - min("from"))`);
      await prisma.$executeRaw`
        WITH ended AS (
          DELETE FROM "Usage" WHERE "to" >= ${day.start} AND "to" < ${day.end} AND "from" >= ${day.start}
          RETURNING *, date_part('epoch', "to" - "from") AS seconds)
        INSERT INTO "Usage" (uid, "from", "to", "tenantId", tenant, "clusterId", cluster, namespace, cpu, memory, gpus, storage, awake)
        SELECT 'sum ' || min(id), min("from"), max("to"), "tenantId", tenant, "clusterId", cluster, namespace,
          ${Prisma.join(['cpu', 'memory', 'gpus', 'storage', 'awake'].map(mean))}
        FROM ended WHERE seconds > 0 GROUP BY "tenantId", tenant, "clusterId", cluster, namespace`;
      await prisma.installation.updateMany({ data: { usageSummedUntil: day.end } });
      return true;
    });
  }
}
