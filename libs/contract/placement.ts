import { z } from 'zod';
import { text } from './common.ts';
import { customResource } from './custom-resources.ts';

const patterns = z.array(z.string().regex(/^[-\w./]*\*?$/, 'Give a key, or the start of one and a *'));

export const nodeSelector = z.record(text(317), text(63));

export const toleration = z.strictObject({
  key: text(317).optional(),
  operator: z.enum(['Exists', 'Equal']).optional(),
  value: text(63).optional(),
  effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']).optional(),
  tolerationSeconds: z.int().optional(),
});

/** Where a cluster's pods run. */
export const placement = z.strictObject({
  nodeSelector: nodeSelector.optional(),
  tolerations: z.array(toleration).optional(),
  runtimeClass: text(253).optional(),
});
export type Placement = z.infer<typeof placement>;

export const nodeView = z.enum(['used', 'nodeless', 'dedicated']);
export type NodeView = z.infer<typeof nodeView>;

/** The lists of the policy, to which a template can add. */
export const allowances = z.strictObject({
  /** Annotations that are copied to the super cluster, besides the harmless ones. */
  allowedAnnotations: patterns.default([]),
  /** Well-known taints that tenants may not tolerate after all, unless they are allowed. */
  reservedTaints: patterns.default([]),
  /** Taints that tenants may tolerate, besides the well-known ones. */
  allowedTaints: patterns.default([]),
  /** CSI drivers that a pod may name in an inline volume. */
  inlineVolumeDrivers: z.array(text(253)).default([]),
  customResources: z.array(customResource).default([]),
});
export type Allowances = z.infer<typeof allowances>;

export const selectsNodes = (given: { nodeSelector?: object } | undefined): boolean =>
  Object.keys(given?.nodeSelector ?? {}).length > 0;
