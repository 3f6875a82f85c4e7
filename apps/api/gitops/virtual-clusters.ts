import type { PutCluster } from '#libs/contract/clusters';
import { name as validName } from '#libs/contract/common';
import { addOnsOf, type ClusterRecord } from '#libs/domain/cluster';
import { phaseOf } from '#libs/domain/lifecycle';
import type { Actor } from '../clusters/rules.ts';
import { Problem } from '../http/problem.ts';
import { asProblem, specOf, type Handler, type Report, type Services } from './handler.ts';
import { keepKubeconfigFresh } from './kubeconfig-secret.ts';
import { virtualClusterSpec, type Declaration } from './resources.ts';

async function actorFor(
  { database }: Services,
  { metadata: { namespace = '', name } }: Declaration,
): Promise<Actor | undefined> {
  const [tenant] = await database.tenants.withNamespaces([namespace]);
  const principal = { name: `virtualcluster:${namespace}/${name}`, roles: new Map() };
  return tenant && { tenant, role: 'admin', principal, owner: namespace };
}

function record({ audit }: Services, { tenant, principal }: Actor, name: string, action: string, spec?: unknown): void {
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
  audit.record({ source: 'gitops', actor: principal.name, address: '', ...entry });
}

async function put(services: Services, actor: Actor, name: string, spec: PutCluster): Promise<ClusterRecord> {
  const { record: cluster } = await services.documents.put(actor, name, spec);
  record(services, actor, name, 'PUT', spec);
  return cluster;
}

function reportOn(cluster: ClusterRecord, wantedVersion?: string): Report {
  const { id, tenant, versionName: version, lastOperation: operation, conditions } = cluster;
  const phase = phaseOf(cluster);
  const status = { id, tenant: tenant?.name, version, phase, addOns: addOnsOf(cluster) };
  if (operation?.state === 'Failed' && wantedVersion && wantedVersion !== version) {
    return { isReady: false, reason: 'UpgradeFailed', message: operation.message ?? undefined, status };
  }
  const message = Object.values(conditions).find((condition) => condition.message)?.message;
  return { isReady: phase === 'Running' || phase === 'Sleeping', reason: phase, message, status };
}

export const virtualClusters: Handler = {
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
    const before = await services.clusters.lookUp(actor.tenant, name);
    const owned = before?.owner === namespace ? before : undefined;
    // Once for each generation, so that an upgrade that failed is not tried for ever.
    const isApplied = owned && declaration.status?.appliedGeneration === generation;
    const outcome = isApplied ? owned : await put(services, actor, name, spec).catch(asProblem);
    // A spec that is refused must not cost a cluster that runs its kubeconfig.
    const cluster = outcome instanceof Problem ? owned : outcome;
    if (!cluster) throw outcome;
    const secret = await keepKubeconfigFresh(services, actor, cluster, declaration, kubeconfigRole).catch(asProblem);
    const { status, ...report } = reportOn(cluster, spec.version);
    const problem = [outcome, secret].find((each) => each instanceof Problem);
    return {
      ...(problem ? { isReady: false, reason: 'Refused', message: problem.message } : report),
      status: {
        ...status,
        ...(outcome === cluster && { appliedGeneration: generation }),
        ...(!(secret instanceof Problem) && secret),
      },
    };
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
