import { z } from 'zod';
import { duration, moment, role } from './common.ts';

export const createKubeconfig = z
  .strictObject({
    role: role.optional().describe("By default the caller's own"),
    ttl: duration.prefault('30d'),
  })
  .prefault({});
export type CreateKubeconfig = z.infer<typeof createKubeconfig>;

export const credential = z.object({
  id: z.string(),
  role,
  username: z.string(),
  createdAt: moment,
  expiresAt: moment,
});
export type Credential = z.infer<typeof credential>;
