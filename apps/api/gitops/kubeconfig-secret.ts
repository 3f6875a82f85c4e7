import type { Role } from '#libs/contract/common';
import type { ClusterRecord } from '#libs/domain/cluster';
import { hasStatus } from '#libs/kube/kube-error';
import { pathOf, SECRETS } from '#libs/kube/resources';
import type { Actor } from '../clusters/rules.ts';
import { Problem } from '../http/problem.ts';
import { usernameOf } from '../kubeconfigs/kubeconfigs.service.ts';
import type { Services } from './handler.ts';
import { VIRTUAL_CLUSTERS, type Declaration, type Status } from './resources.ts';

const TTL_SECONDS = 7 * 86_400;

/** Keeps a kubeconfig with more than half its life ahead in the Secret. Resolves to what the status says of it. */
export async function keepKubeconfigFresh(
  services: Services,
  actor: Actor,
  cluster: ClusterRecord,
  declaration: Declaration,
  role: Role,
): Promise<Status> {
  const { database, host, kubeconfigs } = services;
  const { name, namespace, uid = '' } = declaration.metadata;
  const ref = { namespace, name: `${name}-kubeconfig` };
  // By a patch, so that the manager needs no right to read Secrets.
  const patchIfOurs = (...steps: object[]): Promise<unknown> => {
    const body = [{ op: 'test', path: '/metadata/ownerReferences/0/uid', value: uid }, ...steps];
    return host.json('PATCH', pathOf(SECRETS, ref), {
      body,
      contentType: 'application/json-patch+json',
      query: { dryRun: steps.length > 0 ? undefined : 'All' },
    });
  };
  const exists = await patchIfOurs().then(Boolean, (error: unknown) => {
    if (hasStatus(error, 404)) return false;
    throw hasStatus(error, 422) ? new Problem(409, `There is another Secret named ${ref.name}.`) : error;
  });
  const holder = { clusterId: cluster.id, username: usernameOf(actor) };
  const known = declaration.status?.credential;
  const [present] = exists && typeof known === 'string' ? await database.credentials.load([known]) : [];
  const isYoung = present && present.expiresAt.getTime() > Date.now() + TTL_SECONDS * 500;
  if (isYoung && present.clusterId === cluster.id && present.role === role)
    return { credential: present.id, secretName: ref.name };
  await database.credentials.revokeOtherRoles(holder, role);
  const { id, text } = await kubeconfigs.issue({ ...actor, memberId: null }, cluster, {
    role,
    ttl: TTL_SECONDS,
  });
  const data = { kubeconfig: btoa(text) };
  const ownerReferences = [
    { apiVersion: VIRTUAL_CLUSTERS.apiVersion, kind: VIRTUAL_CLUSTERS.kind, name, uid, controller: true },
  ];
  await (
    exists
      ? patchIfOurs({ op: 'add', path: '/data', value: data })
      : host.create(SECRETS, { metadata: { ...ref, ownerReferences }, data })
  ).catch(async (error: unknown) => {
    await database.credentials.revoke(holder, id);
    throw error;
  });
  return { credential: id, secretName: ref.name };
}
