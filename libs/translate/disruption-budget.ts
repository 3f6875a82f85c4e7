import type { Scope } from '#libs/domain/policy';
import type { DisruptionBudget } from '#libs/kube/objects';
import { copyMetadata } from './metadata.ts';

/** Pods' copies have no controller to take a share of, so the copy states the count that the tenant worked out. */
export function translateDisruptionBudget(source: DisruptionBudget, scope: Scope): DisruptionBudget {
  const { maxUnavailable: _share, ...spec } = source.spec;
  const minAvailable = typeof spec.minAvailable === 'number' ? spec.minAvailable : (source.status?.desiredHealthy ?? 0);
  return { metadata: copyMetadata(source.metadata, scope), spec: { ...spec, minAvailable } };
}
