import { z } from 'zod';
import { duration, moment } from './common.ts';
import { giveExample } from './examples.ts';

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
]);
export type Step = z.infer<typeof step>;

export const operation = z.object({
  id: z.string(),
  type: z.enum(['upgrade', 'restore', 'rotate']),
  state: z.enum(['Running', 'Succeeded', 'Failed']),
  step,
  message: z.string().optional().describe('What is in the way, or why it failed'),
  snapshot: z.string().optional().describe('The one that is restored'),
  safetySnapshot: z.string().optional().describe('Holds the cluster as it was before'),
  startedAt: moment,
  endedAt: moment.optional(),
});
export type Operation = z.infer<typeof operation>;

export const rotateRequest = z
  .strictObject({ overlap: duration.prefault('1h').describe('How long what the old keys signed is still accepted') })
  .prefault({});
export type RotateRequest = z.infer<typeof rotateRequest>;
giveExample(rotateRequest, { overlap: '2h' });
