import { exclusiveOperationOf, isExpired, type ClusterRecord } from '#libs/domain/cluster';
import { isDegraded } from '#libs/domain/conditions';
import { ignoreRefusal, RequestRefused } from '#libs/domain/refusal';
import { maintainKeys } from '#libs/pki/rotation';
import { VCM, type Context } from './context.ts';

// Each of these resolves to whether it has changed the record.

export async function expireIfDue(
  { database, audit, clock, revisit }: Context,
  record: ClusterRecord,
): Promise<boolean> {
  const { id, expiresAt, deletionProtection, tenantId, tenant, name } = record;
  if (!expiresAt || deletionProtection) return false;
  if (!isExpired(record, clock.now())) {
    revisit(id, expiresAt.getTime() - clock.now());
    return false;
  }
  const check = (now: ClusterRecord): void => {
    if (now.deletedAt || !isExpired(now, clock.now())) throw new RequestRefused('It has been changed meanwhile.');
  };
  if (await database.clusterRequests.requestDeletion(id, { check }).catch(ignoreRefusal)) {
    const call = { action: 'DELETE', path: `/v1/tenants/${tenant?.name}/clusters/${name}`, status: 200 };
    audit.record({
      source: 'expiry',
      actor: VCM.by,
      address: '',
      tenantId,
      tenant: tenant?.name,
      cluster: name,
      ...call,
    });
  }
  return true;
}

/** Renews CAs that near their end, and retires those of before a rotation. */
export async function keepKeysFresh({ database, directory }: Context, record: ClusterRecord): Promise<boolean> {
  // A replica that is down may not have the newest keys yet.
  if (exclusiveOperationOf(record) || isDegraded(record.conditions)) return false;
  const maintained = await maintainKeys(directory.keysOf(record));
  if (maintained) await database.clusterStatus.replaceKeys(record, maintained);
  return maintained !== undefined;
}

/**
 * An old backup of the database may show a tenant's cluster as one of the pool, to be deleted or given to a stranger.
 * Its namespace knows better.
 */
export async function honourClaim({ database, infrastructure, log }: Context, record: ClusterRecord): Promise<boolean> {
  const claim = await infrastructure.claimOn(record);
  if (!claim || claim.tenantId === record.tenantId) return false;
  log.error({ cluster: record.id, claim }, 'The database is older than this cluster, which is left to its tenant');
  await database.clusterStatus.returnToTenant(record, claim.tenantId, claim.name);
  return true;
}
