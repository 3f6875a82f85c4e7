import { superNamespace } from '#libs/domain/names';
import { CLUSTER_LABEL, isOurKey, OUR_DOMAIN, ownerLabels } from '#libs/domain/ownership';
import type { Scope } from '#libs/domain/policy';
import { keyOf, type KubeObject, type Labels, type Metadata, type ObjectRef } from '#libs/kube/objects';
import { mayGoDown } from './annotations.ts';

// A copy in the super cluster records which tenant object it stands for.
export const NAME_ANNOTATION = `${OUR_DOMAIN}/name`;
export const NAMESPACE_ANNOTATION = `${OUR_DOMAIN}/namespace`;
export const UID_ANNOTATION = `${OUR_DOMAIN}/uid`;

export function pickKeys<T>(map: Record<string, T> | undefined, wanted: (key: string) => boolean): Record<string, T> {
  return Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => wanted(key)));
}

export function originAnnotations({ name, namespace, uid }: ObjectRef & { uid?: string }): Labels {
  return {
    [NAME_ANNOTATION]: name,
    ...(namespace && { [NAMESPACE_ANNOTATION]: namespace }),
    ...(uid && { [UID_ANNOTATION]: uid }),
  };
}

/** The metadata of a namespaced object's copy. */
export function copyMetadata(source: Metadata, scope: Scope, name = source.name): Metadata {
  return {
    name,
    namespace: superNamespace(scope.clusterId, source.namespace ?? ''),
    labels: { ...pickKeys(source.labels, (key) => !isOurKey(key)), ...ownerLabels(scope) },
    annotations: {
      ...pickKeys(source.annotations, (key) => mayGoDown(key, scope.policy)),
      ...originAnnotations(source),
    },
  };
}

export const clusterOf = (copy: KubeObject): string => copy.metadata.labels?.[CLUSTER_LABEL] ?? '';

export const originUid = (copy: KubeObject): string | undefined => copy.metadata.annotations?.[UID_ANNOTATION];

/** What the tenant calls the object that `copy` stands for. Undefined for an object that stands for none. */
export function originOf({ metadata: { annotations } }: KubeObject): ObjectRef | undefined {
  const name = annotations?.[NAME_ANNOTATION];
  return name === undefined ? undefined : { name, namespace: annotations?.[NAMESPACE_ANNOTATION] };
}

export function originKey(copy: KubeObject): string | undefined {
  const origin = originOf(copy);
  return origin && keyOf(origin);
}
