import { z } from 'zod';
import { addOnStatus } from './add-ons.ts';
import { amounts, quota } from './budgets.ts';
import { duration, id, moment, name, text } from './common.ts';
import { EXAMPLE_TIME, giveExample, textLike } from './examples.ts';
import { operation } from './operations.ts';
import { nodeView } from './placement.ts';
import { shownSleepPolicy, sleepPolicy } from './sleep.ts';
import { snapshotPolicy } from './snapshots.ts';

const labels = z
  .record(z.string().regex(/^[a-zA-Z0-9][-\w./]{0,126}$/), text(256), {
    error: ({ code }) => (code === 'invalid_key' ? 'Use up to 127 letters, digits and -_./ in a key' : undefined),
  })
  .refine((map) => Object.keys(map).length <= 64, 'Use at most 64 labels');

export const updateCluster = z.strictObject({
  version: text(20).optional().describe('A minor release, such as 1.34. Changing it upgrades the cluster'),
  sleepPolicy: sleepPolicy.optional().describe('Replaces the whole policy'),
  snapshotPolicy: snapshotPolicy.nullable().optional(),
  ttl: duration.nullable().optional().describe('It is deleted this long from now. Null for never'),
  deletionProtection: z.boolean().optional().describe('Blocks both delete and expiry'),
  description: text(1000).optional(),
  labels: labels.optional().describe('Replaces all labels'),
  quota: quota.optional().describe("The most that it may have of its tenant's budget. Replaces the whole quota"),
});
export type UpdateCluster = z.infer<typeof updateCluster>;
giveExample(updateCluster, { sleepPolicy: { afterIdle: '2h' }, ttl: '7d' });

export const putCluster = z.strictObject({
  template: name.optional().describe('It cannot be changed'),
  nodeView: nodeView.optional().describe('Which nodes it sees. It cannot be changed'),
  fromSnapshot: id.optional().describe('Start with the objects of this snapshot'),
  highAvailability: z.boolean().optional().describe('Three members of etcd and two API servers. It cannot be changed'),
  ...updateCluster.shape,
});
export type PutCluster = z.infer<typeof putCluster>;
giveExample(putCluster, { version: '1.34', description: 'For development', labels: { stage: 'dev' } });

export const createCluster = z.strictObject({ name, ...putCluster.shape });
export type CreateCluster = z.infer<typeof createCluster>;
giveExample(createCluster, { name: 'preview', version: '1.34', ttl: '12h', quota: { cpu: 8, memory: '16Gi' } });

export const phase = z.enum(['Pending', 'Running', 'Updating', 'Sleeping', 'Failed', 'Deleting']);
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
  nodeView,
  certifiedUntil: moment.optional().describe('When the certificates of its control plane end'),
  description: z.string(),
  labels: z.record(z.string(), z.string()),
  quota: amounts,
  sleepPolicy: shownSleepPolicy,
  sleepObstacle: z.string().optional().describe('Why it last stayed awake when it was to sleep'),
  operation: operation.optional().describe('The upgrade, restore or rotation that is running, or else the last one'),
  template: name.optional(),
  addOns: z.array(addOnStatus),
  snapshotPolicy: snapshotPolicy.optional(),
  expiresAt: moment.optional(),
  deletionProtection: z.boolean(),
  owner: z.string().optional().describe('The VirtualCluster that it is made from, as NAMESPACE/NAME'),
  createdAt: moment,
});
export type Cluster = z.infer<typeof cluster>;
const clusterExample = giveExample(cluster, {
  name: 'dev',
  tenant: 'team-a',
  id: 'k3x9w2p7db',
  version: '1.34',
  release: '1.34.3',
  phase: 'Running',
  conditions: [{ type: 'ControlPlaneReady', status: 'True', reason: 'Ready', since: EXAMPLE_TIME }],
  server: 'https://vcm.example.com:8443/clusters/k3x9w2p7db',
  highAvailability: false,
  nodeView: 'used',
  description: 'For development',
  labels: { stage: 'dev' },
  quota: { cpu: 8 },
  sleepPolicy: { afterIdle: 1800, stopWorkloads: false, force: false },
  addOns: [],
  deletionProtection: false,
  createdAt: EXAMPLE_TIME,
});

export const clusterEvents = textLike(
  `event: cluster\ndata: ${JSON.stringify(clusterExample)}\n\nevent: synced\ndata: {}\n\n`,
);

export const namespaceMapping = z.object({ name: z.string(), superName: z.string() });
export type NamespaceMapping = z.infer<typeof namespaceMapping>;
giveExample(namespaceMapping, { name: 'default', superName: 'vc-k3x9w2p7db-default' });
