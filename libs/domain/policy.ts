import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import { allowances, type Allowances, type NodeView, type Placement } from '#libs/contract/placement';
import { cores, coresText, size, sizeText } from '#libs/contract/quantities';
import type { Owner } from './ownership.ts';

const cidrs = z.array(z.string().refine((text) => ipaddr.isValidCIDR(text), 'Give a range such as 10.1.0.0/16'));

/** What the operator lets tenants do. */
export const policy = z.strictObject({
  ...allowances.shape,
  /** Private ranges that tenants may reach. */
  reachableCidrs: cidrs.default([]),
  /** Ranges that they may not, though public or reachable. */
  blockedCidrs: cidrs.default([]),
  /** The super cluster's range of pod addresses. */
  podCidrs: cidrs.default([]),
  /** More addresses whose queries the DNS servers of the process driver answer, such as a NAT gateway's. */
  dnsClientCidrs: cidrs.default([]),
  /** The kubelets check who may run an image that they have pulled. */
  nodesVerifyPulls: z.boolean().default(false),
  /** For each control plane of the process driver. By default a share of the machine. */
  controlPlaneLimits: z
    .strictObject({
      cpu: cores.refine((value) => value >= 0.1, 'Give at least 100m'),
      memory: size().refine((bytes) => bytes >= 2 ** 28, 'Give at least 256Mi'),
    })
    .partial()
    .prefault({}),
  defaultRequests: z.strictObject({ cpu: coresText.default('10m'), memory: sizeText.default('32Mi') }).prefault({}),
  /** For a container that states none. The embedded node has defaults. */
  defaultLimits: z.strictObject({ memory: sizeText, 'ephemeral-storage': sizeText }).partial().prefault({}),
  etcdSize: size()
    .refine((bytes) => bytes >= 2 ** 23, 'Give at least 8Mi')
    .prefault('1Gi'),
});
export type Policy = z.infer<typeof policy>;

export const DEFAULT_POLICY: Policy = policy.parse({});

/** What every translation knows. */
export interface Scope extends Owner {
  policy: Policy;
  placement?: Placement;
  nodeView?: NodeView;
}

export function withAllowances(base: Policy, more: Allowances | undefined): Policy {
  const lists = Object.entries(more ?? {}).map(
    ([name, list]) => [name, [...base[name as keyof Allowances], ...list]] as const,
  );
  return { ...base, ...Object.fromEntries(lists) };
}

export function matchesAny(list: string[], key: string): boolean {
  return list.some((pattern) => (pattern.endsWith('*') ? key.startsWith(pattern.slice(0, -1)) : key === pattern));
}
