import { z } from 'zod';
import { duration, moment } from './common.ts';
import { EXAMPLE_TIME, giveExample } from './examples.ts';

export const step = z.enum([
  'Snapshot',
  'Upgrade',
  'RollBack',
  'Stop',
  'SafetySnapshot',
  'StopPods',
  'Load',
  'ReplaceKeys',
  'Start',
  'ReissueTokens',
  'CheckWorkloads',
  'StopControlPlane',
]);
export type Step = z.infer<typeof step>;

const kind = z.enum(['upgrade', 'restore', 'copy', 'rotate', 'snapshot', 'sleep']);
export type OperationKind = z.infer<typeof kind>;

const state = z.enum(['Running', 'Succeeded', 'Failed', 'Cancelled']);
export type OperationState = z.infer<typeof state>;

/** As a cluster shows it. A copy has the type restore here. */
export const operation = z.object({
  id: z.string(),
  type: z.enum(['upgrade', 'restore', 'rotate']),
  state,
  step,
  message: z.string().optional().describe('What is in the way, or why it failed'),
  snapshot: z.string().optional().describe('The one that is restored'),
  safetySnapshot: z.string().optional().describe('Holds the cluster as it was before'),
  startedAt: moment,
  endedAt: moment.optional(),
});
export type Operation = z.infer<typeof operation>;

export const listedOperation = operation.omit({ type: true }).extend({
  kind,
  attempts: z.int().describe('How often its step has failed'),
  requestedBy: z.string().describe('A user, a key, a VirtualCluster, or vcm for a schedule or a time limit'),
  version: z.string().optional().describe('The one that is upgraded to'),
});
export type ListedOperation = z.infer<typeof listedOperation>;
giveExample(listedOperation, {
  id: 'p8d3n6v2ht',
  kind: 'restore',
  state: 'Running',
  step: 'Load',
  attempts: 0,
  requestedBy: 'user:carol@example.com',
  snapshot: 'w4g7z2kd9m',
  safetySnapshot: 'p8d3n6v2ht',
  startedAt: EXAMPLE_TIME,
});

export const rotateRequest = z
  .strictObject({ overlap: duration.prefault('1h').describe('How long what the old keys signed is still accepted') })
  .prefault({});
export type RotateRequest = z.infer<typeof rotateRequest>;
giveExample(rotateRequest, { overlap: '2h' });
