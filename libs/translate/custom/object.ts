import type { CustomResource } from '#libs/contract/custom-resources';
import type { LabelSelector } from '#libs/kube/objects';
import { tenantMessage } from '../messages.ts';
import { copyMetadata } from '../metadata.ts';
import { copyName, superNamespace, systemNamespace } from '../names.ts';
import { fenceNamespaceSelector } from '../namespace.ts';
import type { Scope } from '../policy.ts';
import { Refusal } from '../refusal.ts';
import { withReferences, type CustomObject, type Rewrite } from './references.ts';

/** No copy has such a name, so a tenant can have nothing sent up but what the operator made for it. */
export const PRODUCED_PREFIX = 'vcm-made.';

const NAME = /^[a-z0-9]([-a-z0-9.]{0,240}[a-z0-9])?$/;
const NAMESPACE = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

const isSelector = (value: unknown): value is LabelSelector =>
  typeof value === 'object' &&
  value !== null &&
  Object.keys(value).every((key) => key === 'matchLabels' || key === 'matchExpressions');

export function translateCustomObject(source: CustomObject, rule: CustomResource, scope: Scope): CustomObject {
  const { sharedNamespaces: shared } = rule;
  const rewrite: Rewrite = (meaning, value, path) => {
    if (meaning === 'namespaceSelector' && isSelector(value)) return fenceNamespaceSelector(value, scope);
    if (meaning === 'namespace' && typeof value === 'string' && NAMESPACE.test(value)) {
      return Object.hasOwn(shared, value) ? shared[value] : superNamespace(scope.clusterId, value);
    }
    if (meaning.toLowerCase().includes('namespace'))
      throw new Refusal(`${path} may refer to other namespaces in a way that cannot be mapped. Leave it out.`);
    if (typeof value !== 'string' || !NAME.test(value))
      throw new Refusal(`${path} must be the plain name of an object in this namespace.`);
    return meaning === 'producedSecret' ? PRODUCED_PREFIX + value : copyName(value);
  };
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
