import { z } from 'zod';
import { moment, name } from './common.ts';

export const createTenant = z.strictObject({ name });
export type CreateTenant = z.infer<typeof createTenant>;

export const tenant = z.object({ name, id: z.string(), createdAt: moment });
export type Tenant = z.infer<typeof tenant>;
