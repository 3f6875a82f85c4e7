import { z } from 'zod';
import { amounts, quota } from './budgets.ts';
import { moment, name, text } from './common.ts';
import { shownSleepPolicy, sleepPolicy } from './sleep.ts';

const labels = z
  .record(z.string().regex(/^[a-zA-Z0-9][-\w./]{0,126}$/), text(256), {
    error: ({ code }) => (code === 'invalid_key' ? 'Use up to 127 letters, digits and -_./ in a key' : undefined),
  })
  .refine((map) => Object.keys(map).length <= 64, 'Use at most 64 labels');

export const updateCluster = z.strictObject({
  version: text(20).optional().describe('A minor release, such as 1.34'),
  sleepPolicy: sleepPolicy.optional().describe('Replaces the whole policy'),
  description: text(1000).optional(),
  labels: labels.optional().describe('Replaces all labels'),
  quota: quota.optional().describe("The most that it may have of its tenant's budget. Replaces the whole quota"),
});
export type UpdateCluster = z.infer<typeof updateCluster>;

export const createCluster = z.strictObject({
  name,
  highAvailability: z.boolean().optional().describe('Three members of etcd and two API servers. It cannot be changed'),
  ...updateCluster.shape,
});
export type CreateCluster = z.infer<typeof createCluster>;

export const phase = z.enum(['Pending', 'Running', 'Updating', 'Sleeping', 'Deleting']);
export type Phase = z.infer<typeof phase>;

const condition = z.object({
  type: z.string(),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string(),
  message: z.string().optional(),
  since: moment.optional(),
});

export const cluster = z.object({
  name,
  tenant: name,
  id: z.string(),
  version: z.string(),
  release: z.string(),
  phase,
  conditions: z.array(condition),
  server: z.url().describe('Its address at the gateway'),
  highAvailability: z.boolean(),
  certifiedUntil: moment.optional().describe('When the certificates of its control plane end'),
  description: z.string(),
  labels: z.record(z.string(), z.string()),
  quota: amounts,
  sleepPolicy: shownSleepPolicy,
  sleepObstacle: z.string().optional().describe('Why it last stayed awake when it was to sleep'),
  createdAt: moment,
});
export type Cluster = z.infer<typeof cluster>;

export const namespaceMapping = z.object({ name: z.string(), superName: z.string() });
export type NamespaceMapping = z.infer<typeof namespaceMapping>;

export const clusterVersion = z.object({
  name: z.string(),
  release: z.string(),
  isDefault: z.boolean(),
  poolSize: z.int(),
});
export type ClusterVersion = z.infer<typeof clusterVersion>;

export const updateVersion = z.strictObject({
  poolSize: z.int().min(0).max(50).describe('How many unclaimed clusters to keep started'),
});
export type UpdateVersion = z.infer<typeof updateVersion>;
