import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import { quantity } from '#libs/contract/budgets';
import { QUANTITY } from '#libs/kube/quantity';
import type { Owner } from './ownership.ts';

const patterns = z.array(z.string().regex(/^[-\w./]*\*?$/, 'Give a key, or the start of one and a *'));
const cidrs = z.array(z.string().refine((text) => ipaddr.isValidCIDR(text), 'Give a range such as 10.1.0.0/16'));
const request = z.coerce.string().regex(QUANTITY, 'Give a quantity such as 10m or 32Mi');

/** What the operator lets tenants do. */
export const policy = z.strictObject({
  /** Annotations that are copied to the super cluster, besides the harmless ones. */
  allowedAnnotations: patterns.default([]),
  /** Taints that tenants may not tolerate, besides those that Kubernetes reserves, unless they are allowed. */
  reservedTaints: patterns.default([]),
  allowedTaints: patterns.default([]),
  /** CSI drivers that a pod may name in an inline volume. */
  inlineVolumeDrivers: z.array(z.string()).default([]),
  /** Private ranges that tenants may reach. */
  reachableCidrs: cidrs.default([]),
  /** Ranges that they may not, though public or reachable. */
  blockedCidrs: cidrs.default([]),
  /** The super cluster's range of pod addresses. */
  podCidrs: cidrs.default([]),
  defaultRequests: z.strictObject({ cpu: request.default('10m'), memory: request.default('32Mi') }).prefault({}),
  etcdSize: quantity.refine((bytes) => bytes >= 2 ** 23, 'Give at least 8Mi').prefault('1Gi'),
});
export type Policy = z.infer<typeof policy>;

export const DEFAULT_POLICY: Policy = policy.parse({});

/** What every translation knows. */
export interface Scope extends Owner {
  policy: Policy;
}

export function matchesAny(list: string[], key: string): boolean {
  return list.some((pattern) => (pattern.endsWith('*') ? key.startsWith(pattern.slice(0, -1)) : key === pattern));
}
