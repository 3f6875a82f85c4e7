import { isDnsLabel } from '#libs/contract/common';
import type { CustomResource } from '#libs/contract/custom-resources';
import { copyName, superNamespace, systemNamespace } from '#libs/domain/names';
import { isOurKey } from '#libs/domain/ownership';
import type { Scope } from '#libs/domain/policy';
import type { LabelSelector } from '#libs/kube/objects';
import { mayGoDown } from '../annotations.ts';
import { tenantMessage } from '../messages.ts';
import { copyMetadata, pickKeys } from '../metadata.ts';
import { confineNamespaceSelector } from '../namespace.ts';
import { Refusal } from '../refusal.ts';
import { namesIn, withReferences, type CustomObject, type Rewrite } from './references.ts';

/** No copy has such a name, so a tenant can have nothing sent up but what the operator made for it. */
export const PRODUCED_PREFIX = 'vcm-made.';

const NAME = /^[a-z0-9]([-a-z0-9.]{0,240}[a-z0-9])?$/;
const HOST = /^(\*\.)?[a-z0-9][-a-z0-9.]{0,251}[a-z0-9]$/;

const isMap = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

const isSelector = (value: unknown): value is LabelSelector =>
  isMap(value) && Object.keys(value).every((key) => key === 'matchLabels' || key === 'matchExpressions');

export function translateCustomObject(source: CustomObject, rule: CustomResource, scope: Scope): CustomObject {
  const { sharedNamespaces: shared } = rule;
  const rewrite: Rewrite = (meaning, value, path) => {
    if (meaning === 'labels') return isMap(value) ? pickKeys(value, (key) => !isOurKey(key)) : value;
    if (meaning === 'annotations') return isMap(value) ? pickKeys(value, (key) => mayGoDown(key, scope.policy)) : value;
    if (meaning === 'pod') {
      if (value === false || (isMap(value) && Object.keys(value).length === 0)) return value;
      throw new Refusal(`${path} would shape pods in the shared cluster, which is not allowed. Leave it out.`);
    }
    if (meaning === 'host') {
      if (typeof value === 'string' && HOST.test(value)) return value;
      throw new Refusal(`${path} must be a host name in lower case.`);
    }
    if (meaning === 'namespace' && value === '')
      return superNamespace(scope.clusterId, source.metadata.namespace ?? '');
    if (meaning === 'namespaceSelector' && isSelector(value)) return confineNamespaceSelector(value, scope);
    if (meaning === 'namespace' && typeof value === 'string' && isDnsLabel(value)) {
      return Object.hasOwn(shared, value) ? shared[value] : superNamespace(scope.clusterId, value);
    }
    if (meaning.toLowerCase().includes('namespace'))
      throw new Refusal(`${path} may refer to other namespaces in a way that cannot be mapped. Leave it out.`);
    if (typeof value !== 'string' || !NAME.test(value))
      throw new Refusal(`${path} must be the plain name of an object in this namespace.`);
    return meaning === 'producedSecret' ? PRODUCED_PREFIX + value : copyName(value);
  };
  if (rule.hosts.length > 0 && namesIn(source, rule, 'host').length === 0)
    throw new Refusal(`Name a host in ${rule.hosts.join(' or ')}. Without one, it would take the traffic of others.`);
  return { ...withReferences(source, rule, rewrite), metadata: copyMetadata(source.metadata, scope) };
}

/** A copy's status, with the names that the tenant knows. */
export function tenantCustomStatus(
  source: CustomObject,
  copy: CustomObject,
  rule: CustomResource,
  { clusterId }: Scope,
): object | undefined {
  const aliases = new Map(Object.entries(rule.sharedNamespaces).map(([alias, real]) => [real, alias]));
  const restore = (key: string, value: unknown): unknown => {
    // Generations are counted apart in each cluster.
    if (key === 'observedGeneration' && typeof value === 'number')
      return Math.max(0, (source.metadata.generation ?? 0) - Number(value !== copy.metadata.generation));
    if (typeof value !== 'string') return value;
    const text = tenantMessage(value, { clusterId, namespace: source.metadata.namespace });
    return (
      (key === 'namespace' && aliases.get(value)) ||
      text.replaceAll(PRODUCED_PREFIX, '').replaceAll(`${systemNamespace(clusterId)}-`, '')
    );
  };
  return copy.status && (JSON.parse(JSON.stringify(copy.status), restore) as object);
}
