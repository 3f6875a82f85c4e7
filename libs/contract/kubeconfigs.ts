import { z } from 'zod';
import { duration, moment, role } from './common.ts';
import { EXAMPLE_TIME, giveExample, textLike } from './examples.ts';

export const createKubeconfig = z
  .strictObject({
    role: role.optional().describe("By default the caller's own"),
    ttl: duration.prefault('30d'),
  })
  .prefault({});
export type CreateKubeconfig = z.infer<typeof createKubeconfig>;
giveExample(createKubeconfig, { role: 'view', ttl: '12h' });

export const credential = z.object({
  id: z.string(),
  role,
  username: z.string(),
  createdAt: moment,
  expiresAt: moment,
});
export type Credential = z.infer<typeof credential>;
giveExample(credential, {
  id: 'r5n8d3hv6t',
  role: 'view',
  username: 'vcm:key:f6t2m8qc4z',
  createdAt: EXAMPLE_TIME,
  expiresAt: '2027-02-03T09:30:00.000Z',
});

export const kubeconfig = textLike(`apiVersion: v1
kind: Config
current-context: team-a/dev
contexts: [{ name: team-a/dev, context: { cluster: team-a/dev, user: team-a/dev } }]
clusters: [{ name: team-a/dev, cluster: { server: 'https://vcm.example.com:8443/clusters/k3x9w2p7db' } }]
users: [{ name: team-a/dev, user: { token: vcm_EXAMPLE } }]
`);
