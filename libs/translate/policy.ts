import type { Owner } from './ownership.ts';

/** What the operator lets tenants do beyond the defaults. A pattern is a key, or the start of one and a `*`. */
export interface Policy {
  /** Patterns of annotations that are copied to the super cluster. */
  allowedAnnotations: string[];
  /** Patterns of taints that tenants may not tolerate. */
  reservedTaints: string[];
  /** CSI drivers that a pod may name in an inline volume. */
  inlineVolumeDrivers: string[];
  /** Private ranges that tenants may reach. */
  reachableCidrs: string[];
}

export const DEFAULT_POLICY: Policy = {
  allowedAnnotations: [],
  reservedTaints: [],
  inlineVolumeDrivers: [],
  reachableCidrs: [],
};

/** What every translation knows. */
export interface Scope extends Owner {
  policy: Policy;
}

export function matchesAny(patterns: string[], key: string): boolean {
  return patterns.some((pattern) => (pattern.endsWith('*') ? key.startsWith(pattern.slice(0, -1)) : key === pattern));
}
