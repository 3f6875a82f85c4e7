import type { ClusterRecord } from '#libs/domain/cluster';
import { refOf, type Labels } from '#libs/kube/objects';
import { NAMESPACES } from '#libs/kube/resources';
import { systemNamespace } from '#libs/domain/names';
import { CLAIMED_BY } from '#libs/domain/ownership';
import type { Context } from '../lifecycle/context.ts';

export const claimAnnotations = ({ tenantId, name }: ClusterRecord): Labels =>
  tenantId ? { [CLAIMED_BY]: `${tenantId}/${name}` } : {};

/**
 * An old backup of the database may show a tenant's cluster as one of the pool, to be deleted or given to a stranger.
 * Its namespace knows better. Resolves to whether the record had to be put right.
 */
export async function honourClaim({ system, database, log }: Context, record: ClusterRecord): Promise<boolean> {
  const { id } = record;
  const claim = (await system.get(NAMESPACES, { name: systemNamespace(id) }))?.metadata.annotations?.[CLAIMED_BY];
  const { namespace: tenantId, name } = refOf(claim ?? '');
  if (!tenantId || tenantId === record.tenantId) return false;
  log.error({ cluster: id, claim }, 'The database is older than this cluster, which is left to its tenant');
  await database.prisma.$transaction(async ({ tenant, cluster, credential }) => {
    const isFree = await tenant.count({ where: { id: tenantId, clusters: { none: { name } } } });
    await credential.deleteMany({ where: { clusterId: id } });
    if (isFree) await cluster.update({ where: { id }, data: { tenantId, name, deletedAt: null } });
    else await cluster.delete({ where: { id } });
  });
  return true;
}
