import { z } from 'zod';
import { addOnUse } from './add-ons.ts';
import { amounts, quota } from './budgets.ts';
import { duration, name, text } from './common.ts';
import { giveExample } from './examples.ts';
import { allowances, nodeView, placement } from './placement.ts';
import { shownSleepPolicy, sleepPolicy } from './sleep.ts';
import { snapshotPolicy } from './snapshots.ts';

const templateSpec = z.strictObject({
  description: text(1000).optional(),
  version: text(20).optional().describe('For new clusters that name none'),
  highAvailability: z.boolean().optional().describe('For new clusters that do not say'),
  ttl: duration.optional().describe('For new clusters that name none'),
  sleepPolicy: sleepPolicy.optional().describe('For clusters that have none of their own'),
  snapshotPolicy: snapshotPolicy.optional().describe('For clusters that have none of their own'),
  quota: quota.optional().describe("A cluster's own quota can only be lower"),
  policy: allowances.optional().describe("Added to the installation's policy"),
  nodeView: nodeView.optional().describe('For new clusters, which then cannot choose another'),
  placement: placement.optional(),
  addOns: z
    .array(addOnUse)
    .max(30)
    .refine((uses) => new Set(uses.map((use) => use.name)).size === uses.length, 'Name each add-on once')
    .default([])
    .describe('Installed in this order'),
});
export type TemplateSpec = z.infer<typeof templateSpec>;

export const putTemplate = templateSpec.extend({
  tenants: z
    .array(z.union([name, z.literal('*')]))
    .max(1000)
    .default([])
    .describe('Who may use it. "*" is everyone'),
});
export type PutTemplate = z.infer<typeof putTemplate>;
giveExample(putTemplate, {
  description: 'For pull requests',
  ttl: '3d',
  quota: { cpu: 4 },
  snapshotPolicy: { schedule: '0 3 * * *', timeZone: 'Europe/Paris' },
  tenants: ['*'],
});

export const template = templateSpec.extend({
  name,
  tenants: z.array(z.string()).optional().describe('Shown to platform administrators'),
  ttl: z.int().optional(),
  sleepPolicy: shownSleepPolicy.optional(),
  quota: amounts.optional(),
});
export type Template = z.infer<typeof template>;
giveExample(template, {
  name: 'preview',
  description: 'For pull requests',
  ttl: 259_200,
  quota: { cpu: 4 },
  addOns: [],
  tenants: ['*'],
});
