import { addOnsOf, phaseOf, type ClusterRecord } from '#libs/db/cluster-record';
import { name as validName } from '#libs/contract/common';
import type { Actor } from '../clusters/rules.ts';
import { Problem } from '../http/problem.ts';
import { specOf, type Door, type Report, type Services } from './door.ts';
import { keepKubeconfigFresh } from './kubeconfig-secret.ts';
import { virtualClusterSpec, type Declaration } from './resources.ts';

async function actorFor(
  { database }: Services,
  { metadata: { namespace = '' } }: Declaration,
): Promise<Actor | undefined> {
  const tenant = await database.prisma.tenant.findFirst({ where: { namespaces: { has: namespace } } });
  return tenant ? { tenant, role: 'admin', owner: namespace } : undefined;
}

function record({ audit }: Services, { tenant, owner }: Actor, name: string, action: string, spec?: unknown): void {
  const path = `/v1/tenants/${tenant.name}/clusters/${name}`;
  const entry = {
    tenantId: tenant.id,
    tenant: tenant.name,
    cluster: name,
    action,
    path,
    status: 200,
    detail: JSON.stringify(spec),
  };
  audit.record({ source: 'gitops', actor: `virtualcluster:${owner}/${name}`, address: '', ...entry });
}

function reportOn(cluster: ClusterRecord, wantedVersion?: string): Report {
  const { id, tenant, versionName: version, operation, conditions } = cluster;
  const phase = phaseOf(cluster);
  const status = { id, tenant: tenant?.name, version, phase, addOns: addOnsOf(cluster) };
  if (operation?.state === 'Failed' && wantedVersion && wantedVersion !== version) {
    return { isReady: false, reason: 'UpgradeFailed', message: operation.message, status };
  }
  const message = Object.values(conditions).find((condition) => condition.message)?.message;
  return { isReady: phase === 'Running' || phase === 'Sleeping', reason: phase, message, status };
}

export const virtualClusters: Door = {
  async apply(services, declaration) {
    const { name, namespace, generation } = declaration.metadata;
    const actor = await actorFor(services, declaration);
    if (!actor)
      throw new Problem(
        403,
        `The namespace ${namespace} acts for no tenant. An administrator can add it to a tenant's "namespaces".`,
      );
    if (!validName.safeParse(name).success)
      throw new Problem(400, 'A cluster has a name of at most 63 characters, with no dot.');
    const { kubeconfigRole = 'admin', ...spec } = specOf(virtualClusterSpec, declaration);
    let cluster = await services.clusters.lookUp(actor.tenant, name);
    // Once for each generation, so that an upgrade that failed is not tried for ever.
    if (!cluster || cluster.owner !== namespace || declaration.status?.appliedGeneration !== generation) {
      ({ record: cluster } = await services.changes.put(actor, name, spec));
      record(services, actor, name, 'PUT', declaration.spec);
    }
    const { status, ...report } = reportOn(cluster, spec.version);
    const applied = { ...status, appliedGeneration: generation };
    try {
      return {
        ...report,
        status: { ...applied, ...(await keepKubeconfigFresh(services, actor, cluster, declaration, kubeconfigRole)) },
      };
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      return { isReady: false, reason: 'NoKubeconfig', message: error.message, status: applied };
    }
  },

  async remove(services, declaration) {
    const actor = await actorFor(services, declaration);
    const cluster = actor && (await services.clusters.lookUp(actor.tenant, declaration.metadata.name));
    if (!actor || !cluster || cluster.owner !== actor.owner) return undefined;
    if (cluster.deletedAt) return reportOn(cluster);
    // Its spec can still be edited, to lift the protection.
    const { deletionProtection = false } = (declaration.spec ?? {}) as { deletionProtection?: boolean };
    if (deletionProtection !== cluster.deletionProtection)
      await services.changes.update(actor, cluster, { deletionProtection });
    const deleted = await services.changes.delete(actor, cluster);
    record(services, actor, cluster.name, 'DELETE');
    return reportOn(deleted);
  },
};
