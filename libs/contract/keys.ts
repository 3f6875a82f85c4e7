import { z } from 'zod';
import { duration, moment, role, text } from './common.ts';

export const createKey = z.strictObject({
  name: text(63).min(1),
  role: role.default('admin'),
  ttl: duration.prefault('365d'),
});
export type CreateKey = z.infer<typeof createKey>;

export const createPlatformKey = createKey.omit({ role: true });
export type CreatePlatformKey = z.infer<typeof createPlatformKey>;

export const apiKey = z.object({
  id: z.string(),
  name: z.string(),
  role,
  createdAt: moment,
  expiresAt: moment.optional(),
});
export type ApiKey = z.infer<typeof apiKey>;

export const newApiKey = apiKey.extend({ key: z.string().describe('Shown this once') });
export type NewApiKey = z.infer<typeof newApiKey>;
