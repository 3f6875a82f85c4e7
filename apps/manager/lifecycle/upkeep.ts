import type { ClusterRecord } from '#libs/domain/cluster';
import { orderDeletion } from '#libs/db/delete-cluster';
import { maintainKeys } from '#libs/pki/rotation';
import type { Context } from './context.ts';

export const isExpired = ({ expiresAt, deletionProtection }: ClusterRecord): boolean =>
  !deletionProtection && expiresAt !== null && expiresAt.getTime() <= Date.now();

/** Resolves to whether its time was up. */
export async function expireIfDue({ database, audit, revisit }: Context, record: ClusterRecord): Promise<boolean> {
  const { id, expiresAt, deletionProtection, tenantId, tenant, name } = record;
  if (!expiresAt || deletionProtection) return false;
  const isDue = isExpired(record);
  if (!isDue) revisit(id, expiresAt.getTime() - Date.now());
  if (!isDue || !(await orderDeletion(database, id, { expiresAt }))) return false;
  const path = `/v1/tenants/${tenant?.name}/clusters/${name}`;
  audit.record({
    source: 'expiry',
    actor: 'vcm',
    address: '',
    tenantId,
    tenant: tenant?.name,
    cluster: name,
    action: 'DELETE',
    path,
    status: 200,
  });
  return true;
}

/** Renews CAs that near their end, and retires those of before a rotation. Resolves to whether the keys have changed. */
export async function keepKeysFresh({ database, directory }: Context, record: ClusterRecord): Promise<boolean> {
  const { id, keys } = record;
  // A replica that is down may not have the newest keys yet.
  if (record.conditions.ControlPlaneReady?.reason === 'Degraded') return false;
  const maintained = await maintainKeys(directory.keysOf(record));
  if (maintained)
    await database.prisma.cluster.updateMany({
      where: { id, keys },
      data: { keys: database.cipher.encrypt(id, maintained) },
    });
  return maintained !== undefined;
}
