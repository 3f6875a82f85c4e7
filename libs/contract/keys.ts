import { z } from 'zod';
import { duration, moment, role, text } from './common.ts';
import { EXAMPLE_TIME, giveExample } from './examples.ts';

export const createKey = z.strictObject({
  name: text(63).min(1),
  role: role.default('admin'),
  ttl: duration.prefault('365d'),
});
export type CreateKey = z.infer<typeof createKey>;
giveExample(createKey, { name: 'ci', role: 'edit', ttl: '90d' });

export const createPlatformKey = createKey.omit({ role: true });
export type CreatePlatformKey = z.infer<typeof createPlatformKey>;
giveExample(createPlatformKey, { name: 'onboarding', ttl: '30d' });

export const apiKey = z.object({
  id: z.string(),
  name: z.string(),
  role,
  createdAt: moment,
  expiresAt: moment.optional(),
});
export type ApiKey = z.infer<typeof apiKey>;
const keyExample = giveExample(apiKey, {
  id: 'f6t2m8qc4z',
  name: 'ci',
  role: 'admin',
  createdAt: EXAMPLE_TIME,
  expiresAt: '2027-02-03T09:30:00.000Z',
});

export const newApiKey = apiKey.extend({ key: z.string().describe('Shown this once') });
export type NewApiKey = z.infer<typeof newApiKey>;
giveExample(newApiKey, { ...keyExample, key: 'vcmk_f6t2m8qc4z_EXAMPLE' });
