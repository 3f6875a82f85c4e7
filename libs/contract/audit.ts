import { z } from 'zod';
import { moment, name, newestFirstQuery, text, time } from './common.ts';
import { EXAMPLE_TIME, giveExample } from './examples.ts';

const source = z.enum(['manager', 'gateway', 'gitops', 'expiry']);

export const auditQuery = newestFirstQuery.extend({
  source: source.optional(),
  actor: text(300).optional(),
  cluster: name.optional(),
  action: text(20).optional(),
  since: time.optional(),
  until: time.optional(),
});
export type AuditQuery = z.infer<typeof auditQuery>;

export const platformAuditQuery = auditQuery.extend({ tenant: name.optional() });
export type PlatformAuditQuery = z.infer<typeof platformAuditQuery>;

export const auditEvent = z.object({
  id: z.string(),
  at: moment,
  source: z.string().describe(source.options.join(' or ')),
  actor: z.string(),
  address: z.string(),
  tenant: z.string().nullable(),
  cluster: z.string().nullable(),
  action: z.string().describe('The HTTP method, or CONNECT for exec, attach and port-forward'),
  path: z.string(),
  status: z.int().describe('0 if the connection ended before the answer'),
  detail: z.string().nullable(),
});
export type AuditEvent = z.infer<typeof auditEvent>;
giveExample(auditEvent, {
  id: '1042',
  at: EXAMPLE_TIME,
  source: 'manager',
  actor: 'key:f6t2m8qc4z',
  address: '192.0.2.7',
  tenant: 'team-a',
  cluster: 'dev',
  action: 'POST',
  path: '/v1/tenants/team-a/clusters',
  status: 201,
  detail: '{"name":"dev"}',
});
