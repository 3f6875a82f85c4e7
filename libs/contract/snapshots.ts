import { z } from 'zod';
import { id, moment, name } from './common.ts';
import { EXAMPLE_TIME, giveExample } from './examples.ts';
import { cron, timeZone } from './schedule.ts';

export const snapshotPolicy = z.strictObject({
  schedule: cron,
  timeZone,
  keep: z.int().min(1).max(30).default(7).describe('How many scheduled snapshots are kept'),
});
export type SnapshotPolicy = z.infer<typeof snapshotPolicy>;

export const snapshot = z.object({
  id: z.string(),
  cluster: name,
  clusterId: z.string(),
  version: z.string(),
  reason: z.enum(['manual', 'schedule', 'upgrade', 'restore']),
  state: z.enum(['Pending', 'Ready', 'Failed', 'Deleting']),
  message: z.string().optional(),
  objects: z.int().optional(),
  bytes: z.int().optional(),
  checksum: z.string().optional().describe('The SHA-256 of the stored file'),
  createdAt: moment,
  expiresAt: moment.optional().describe('Set once its cluster is deleted'),
});
export type Snapshot = z.infer<typeof snapshot>;
giveExample(snapshot, {
  id: 'w4g7z2kd9m',
  cluster: 'dev',
  clusterId: 'k3x9w2p7db',
  version: '1.34',
  reason: 'manual',
  state: 'Ready',
  objects: 312,
  bytes: 48_213,
  createdAt: EXAMPLE_TIME,
});

export const restoreRequest = z.strictObject({
  snapshot: id,
  discardData: z
    .boolean()
    .default(false)
    .describe('For an etcd that does not start: make it anew, with no safety snapshot'),
});
export type RestoreRequest = z.infer<typeof restoreRequest>;
giveExample(restoreRequest, { snapshot: 'w4g7z2kd9m' });
