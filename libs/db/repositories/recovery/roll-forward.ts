import { Prisma, type Snapshot } from '../../generated/client.ts';
import { operationFromJson } from '../clusters/read.ts';
import {
  CLUSTER_COLUMNS,
  PLATFORM,
  type AccessRecord,
  type PlatformRecord,
  type RecordedCluster,
  type TenantRecord,
} from './records.ts';

type Transaction = Prisma.TransactionClient;

const NO_ACCESS: AccessRecord = { keyHashes: [], roles: {} };
const GONE_BACK = 'The database was restored from an older copy while this was under way.';

const hasTemplate = async ({ template }: Transaction, name: string | null): Promise<boolean> =>
  name === null || (await template.count({ where: { name } })) > 0;

async function revokeUnlisted(
  { apiKey, member }: Transaction,
  tenantId: string | null,
  { keyHashes, roles }: AccessRecord,
): Promise<void> {
  await apiKey.deleteMany({ where: { tenantId, hash: { notIn: keyHashes } } });
  await member.deleteMany({ where: { tenantId, id: { notIn: Object.keys(roles) } } });
  for (const [id, role] of Object.entries(roles))
    await member.updateMany({ where: { id, role: { not: role } }, data: { role } });
}

/** An earlier holder of the name, which was deleted since, is named by its id. */
async function restoreTenant(transaction: Transaction, { row }: TenantRecord): Promise<void> {
  const { id, name, namespaces, createdAt } = row;
  const templateName = (await hasTemplate(transaction, row.templateName)) ? row.templateName : undefined;
  const fields = { budget: row.budget as Prisma.InputJsonObject, namespaces, templateName };
  await transaction.$executeRaw`UPDATE "Tenant" SET name = id WHERE name = ${name} AND id <> ${id}`;
  await transaction.tenant.upsert({ where: { id }, create: { id, name, createdAt, ...fields }, update: fields });
}

/** Resolves to false without its template, which may be all that keeps its pods in a sandbox. */
async function restoreCluster(transaction: Transaction, { row, operations }: RecordedCluster): Promise<boolean> {
  const { id, tenantId, name, versionName, release, source, keys } = row;
  const hasTenant = !tenantId || (await transaction.tenant.count({ where: { id: tenantId } }));
  if (!hasTenant || !(await hasTemplate(transaction, row.templateName))) return false;
  await transaction.clusterVersion.createMany({ data: { name: versionName, release, source }, skipDuplicates: true });
  await transaction.cluster.createMany({ data: { id, name: id, versionName, release, keys }, skipDuplicates: true });
  // A member of the pool needs a row only to be torn down.
  if (!tenantId) return false;
  await transaction.$executeRaw`UPDATE "Cluster" SET name = id WHERE "tenantId" = ${tenantId} AND name = ${name} AND id <> ${id}`;
  await transaction.$executeRaw`
    UPDATE "Cluster" c SET (${CLUSTER_COLUMNS}) = (SELECT ${CLUSTER_COLUMNS} FROM jsonb_populate_record(c, ${JSON.stringify(row)}::jsonb))
    WHERE id = ${id}`;
  for (const operation of operations.map(operationFromJson))
    await transaction.operation.upsert({ where: { id: operation.id }, create: operation, update: operation });
  return true;
}

/** What the older copy had planned may have been done, or called off. */
async function callOffPlans(transaction: Transaction, restored: string[]): Promise<void> {
  await transaction.$executeRaw`UPDATE "Cluster" SET sleep = NULL WHERE sleep IS NOT NULL AND id <> ALL(${restored})`;
  // Changes that were made while the super cluster was down have no record, so nothing expires at once.
  await transaction.$executeRaw`UPDATE "Cluster" SET "expiresAt" = now() + interval '1 day' WHERE "expiresAt" < now() + interval '1 day'`;
  await transaction.$executeRaw`UPDATE "Cluster" SET "scheduleCheckedAt" = now()`;
  await transaction.$executeRaw`
    UPDATE "Cluster" SET endpoint = NULL, conditions = '{}', epoch = epoch + 1
    WHERE sleep IS NULL OR conditions -> 'ControlPlaneReady' ->> 'reason' IS DISTINCT FROM 'Asleep'`;
  // A member of the pool may have been a tenant's since, whose certificates its CA would still accept.
  await transaction.cluster.updateMany({ where: { tenantId: null, deletedAt: null }, data: { deletedAt: new Date() } });
  await transaction.snapshot.updateMany({ where: { state: 'Pending' }, data: { state: 'Failed', message: GONE_BACK } });
}

/** Brings an older copy of the database up to the records, by their subjects. It deletes nothing but access. */
export async function rollForward(transaction: Transaction, records: Map<string, unknown>): Promise<void> {
  const all = <T>(kind: string): T[] =>
    [...records].flatMap(([subject, record]) => (subject.startsWith(`${kind}-`) ? [record as T] : []));
  const platform = records.get(PLATFORM) as PlatformRecord | undefined;
  await revokeUnlisted(transaction, null, platform ?? NO_ACCESS);
  if (platform) await transaction.installation.updateMany({ data: { revokedTokens: platform.revokedTokens } });
  await transaction.tenant.updateMany({ data: { namespaces: [] } });
  for (const record of all<TenantRecord>('tenant')) await restoreTenant(transaction, record);
  for (const { id } of await transaction.tenant.findMany({ select: { id: true } }))
    await revokeUnlisted(transaction, id, (records.get(`tenant-${id}`) as AccessRecord | undefined) ?? NO_ACCESS);

  const clusters = all<RecordedCluster>('cluster');
  const restored: string[] = [];
  // What the older copy had under way may have been done, or called off. The records tell what still is.
  await transaction.operation.updateMany({
    where: { state: 'Running' },
    data: { state: 'Failed', message: GONE_BACK, progress: {}, endedAt: new Date() },
  });
  for (const record of clusters) if (await restoreCluster(transaction, record)) restored.push(record.row.id);
  await transaction.$executeRaw`DELETE FROM "Credential" WHERE id <> ALL(${clusters.flatMap(({ credentialIds }) => credentialIds)})`;

  for (const snapshot of all<Snapshot>('snapshot')) {
    const row = { ...snapshot, origin: snapshot.origin as Prisma.InputJsonObject };
    await transaction.snapshot.upsert({ where: { id: row.id }, create: row, update: row });
  }
  await callOffPlans(transaction, restored);
}
