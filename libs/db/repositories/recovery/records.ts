import type { Role } from '#libs/contract/common';
import type { OperationRecord } from '#libs/domain/operation';
import { Prisma, type Snapshot, type Tenant } from '../../generated/client.ts';
import { readCluster } from '../clusters/read.ts';

// What must not go back with the database. Triggers name the subject of each change to it in UnrecordedChange.

/** What is not listed has been revoked. */
export interface AccessRecord {
  keyHashes: string[];
  /** By the id of each member. */
  roles: Record<string, Role>;
}

export interface PlatformRecord extends AccessRecord {
  revokedTokens: string[];
}

export interface TenantRecord extends AccessRecord {
  row: Tenant;
}

export interface RecordedCluster {
  row: {
    id: string;
    /** Null for a member of the pool. */
    tenantId: string | null;
    name: string;
    versionName: string;
    release: string;
    source: string | null;
    keys: string;
    templateName: string | null;
  };
  /** The last exclusive one, and a sleep that is under way. */
  operations: OperationRecord[];
  credentialIds: string[];
}

export const PLATFORM = 'platform';

// A record must fit a ConfigMap. Older kubeconfigs than these count as revoked.
const MOST_CREDENTIALS = 5000;

export const CLUSTER_COLUMNS = Prisma.raw(`"tenantId", name, "versionName", release, source, description, labels, quota,
  "highAvailability", "expiresAt", "deletionProtection", "snapshotPolicy", "templateName", owner, "nodeView",
  "fromSnapshot", keys, network, "createdAt", sleep, "sleepPolicy", "podsStoppedAt", "deletedAt"`);

async function accessOf({ apiKey, member }: Prisma.TransactionClient, tenantId: string | null): Promise<AccessRecord> {
  const keys = await apiKey.findMany({ where: { tenantId }, select: { hash: true } });
  const members = await member.findMany({ where: { tenantId }, select: { id: true, role: true } });
  return {
    keyHashes: keys.map(({ hash }) => hash),
    roles: Object.fromEntries(members.map(({ id, role }) => [id, role])),
  };
}

async function clusterOf(transaction: Prisma.TransactionClient, id: string): Promise<RecordedCluster | undefined> {
  const [found] = await transaction.$queryRaw<Pick<RecordedCluster, 'row'>[]>`
    SELECT to_jsonb(c) AS row FROM (SELECT id, ${CLUSTER_COLUMNS} FROM "Cluster" WHERE id = ${id}) c`;
  if (!found) return undefined;
  const credentials = await transaction.credential.findMany({
    where: { clusterId: id },
    select: { id: true },
    orderBy: { createdAt: 'desc' },
    take: MOST_CREDENTIALS,
  });
  const { lastOperation, operations: running = [] } = (await readCluster(transaction, id)) ?? {};
  const operations = [...(lastOperation ? [lastOperation] : []), ...running.filter(({ kind }) => kind === 'sleep')];
  return { row: found.row, operations, credentialIds: credentials.map((each) => each.id) };
}

/** Undefined for a subject that is gone. */
export async function recordOf(
  transaction: Prisma.TransactionClient,
  subject: string,
): Promise<PlatformRecord | TenantRecord | RecordedCluster | Snapshot | undefined> {
  const [kind, id = ''] = subject.split('-');
  if (kind === PLATFORM) {
    const { revokedTokens } = await transaction.installation.findFirstOrThrow({ select: { revokedTokens: true } });
    return { revokedTokens, ...(await accessOf(transaction, null)) };
  }
  if (kind === 'cluster') return clusterOf(transaction, id);
  // A snapshot that is stored in the database goes back with it.
  if (kind === 'snapshot')
    return (
      (await transaction.snapshot.findFirst({ where: { id, state: 'Ready', store: { not: 'database' } } })) ?? undefined
    );
  const row = await transaction.tenant.findUnique({ where: { id } });
  return row ? { row, ...(await accessOf(transaction, id)) } : undefined;
}
