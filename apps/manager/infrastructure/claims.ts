import type { ClusterRecord } from '#libs/domain/cluster';
import { systemNamespace } from '#libs/domain/names';
import { CLAIMED_BY } from '#libs/domain/ownership';
import { refOf, type Labels } from '#libs/kube/objects';
import { NAMESPACES } from '#libs/kube/resources';
import type { Context } from './context.ts';

export const claimAnnotations = ({ tenantId, name }: ClusterRecord): Labels =>
  tenantId ? { [CLAIMED_BY]: `${tenantId}/${name}` } : {};

export async function claimOn(
  { system }: Context,
  { id }: ClusterRecord,
): Promise<{ tenantId: string; name: string } | undefined> {
  const claim = (await system.get(NAMESPACES, { name: systemNamespace(id) }))?.metadata.annotations?.[CLAIMED_BY];
  const { namespace: tenantId, name } = refOf(claim ?? '');
  return tenantId ? { tenantId, name } : undefined;
}
