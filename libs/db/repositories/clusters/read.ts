import type { ClusterRecord } from '#libs/domain/cluster';
import type { OperationRecord } from '#libs/domain/operation';
import { Prisma } from '../../generated/client.ts';
import type { Queries } from '../../postgres/connection.ts';

const columnsOf = (names: string[]): Prisma.Sql => Prisma.raw(names.map((name) => `c."${name}"`).join(', '));

const ALL_COLUMNS = Object.keys(Prisma.ClusterScalarFieldEnum);
const [WHOLE, WITHOUT_KEYS] = [columnsOf(ALL_COLUMNS), columnsOf(ALL_COLUMNS.filter((name) => name !== 'keys'))];

/** JSON has its times as text. */
export const operationFromJson = ({ startedAt, endedAt, retryAt, ...rest }: OperationRecord): OperationRecord => ({
  ...rest,
  startedAt: new Date(startedAt),
  endedAt: endedAt && new Date(endedAt),
  retryAt: retryAt && new Date(retryAt),
});

/** One statement, so that a cluster and its operations are read as of the same moment. In `rest`, the cluster is `c`. */
export async function readClusters(
  prisma: Queries,
  rest: Prisma.Sql,
  { withKeys = true } = {},
): Promise<ClusterRecord[]> {
  const rows = await prisma.$queryRaw<ClusterRecord[]>`
    SELECT ${withKeys ? WHOLE : WITHOUT_KEYS},
      (SELECT jsonb_build_object('name', name, 'budget', budget) FROM "Tenant" WHERE id = c."tenantId") AS tenant,
      (SELECT jsonb_build_object('spec', spec) FROM "Template" WHERE name = c."templateName") AS template,
      (SELECT coalesce(jsonb_agg(to_jsonb(o) - 'number' ORDER BY number), '[]') FROM "Operation" o
        WHERE "clusterId" = c.id AND state = 'Running') AS operations,
      (SELECT to_jsonb(o) - 'number' FROM "Operation" o
        WHERE "clusterId" = c.id AND kind NOT IN ('snapshot', 'sleep') ORDER BY number DESC LIMIT 1) AS "lastOperation"
    FROM "Cluster" c ${rest}`;
  for (const row of rows) {
    row.operations = row.operations.map(operationFromJson);
    row.lastOperation &&= operationFromJson(row.lastOperation) as typeof row.lastOperation;
  }
  return rows;
}

export async function readCluster(prisma: Queries, id: string): Promise<ClusterRecord | undefined> {
  return (await readClusters(prisma, Prisma.sql`WHERE c.id = ${id}`))[0];
}

/** Nobody else can change it, or its operations, until the transaction ends. It is locked before either of those. */
export async function lockRow(prisma: Queries, id: string): Promise<void> {
  await prisma.$executeRaw`SELECT FROM "Cluster" WHERE id = ${id} FOR NO KEY UPDATE`;
}
