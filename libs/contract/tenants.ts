import { z } from 'zod';
import { budget, budgetChange } from './budgets.ts';
import { moment, name } from './common.ts';

export const updateTenant = z.strictObject({
  budget: budgetChange.optional().describe('Items left out stay as they are'),
  template: name
    .nullable()
    .optional()
    .describe('For clusters that name none. With it, none can be made without a template'),
  namespaces: z
    .array(name)
    .max(100)
    .optional()
    .describe("Those of the super cluster whose VirtualClusters are this tenant's"),
});
export type UpdateTenant = z.infer<typeof updateTenant>;

export const createTenant = z.strictObject({ name, ...updateTenant.shape });
export type CreateTenant = z.infer<typeof createTenant>;

export const tenant = z.object({
  name,
  id: z.string(),
  budget,
  template: name.optional(),
  namespaces: z.array(name),
  createdAt: moment,
});
export type Tenant = z.infer<typeof tenant>;
