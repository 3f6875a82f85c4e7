import { z } from 'zod';
import { budget, budgetChange } from './budgets.ts';
import { moment, name } from './common.ts';

export const updateTenant = z.strictObject({
  budget: budgetChange.optional().describe('Items left out stay as they are'),
});
export type UpdateTenant = z.infer<typeof updateTenant>;

export const createTenant = z.strictObject({ name, ...updateTenant.shape });
export type CreateTenant = z.infer<typeof createTenant>;

export const tenant = z.object({ name, id: z.string(), budget, createdAt: moment });
export type Tenant = z.infer<typeof tenant>;
