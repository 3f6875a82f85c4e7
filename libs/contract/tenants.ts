import { z } from 'zod';
import { budget, budgetChange, DEFAULT_BUDGET } from './budgets.ts';
import { moment, name } from './common.ts';
import { EXAMPLE_TIME, giveExample } from './examples.ts';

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
giveExample(updateTenant, { budget: { clusters: 5, memory: '64Gi' } });

export const createTenant = z.strictObject({ name, ...updateTenant.shape });
export type CreateTenant = z.infer<typeof createTenant>;
giveExample(createTenant, { name: 'team-a', budget: { clusters: 5 } });

export const deleteTenantQuery = z.object({
  purge: z.stringbool().default(false).describe('Also destroy its snapshots and its retained volumes'),
});
export type DeleteTenantQuery = z.infer<typeof deleteTenantQuery>;

export const tenant = z.object({
  name,
  id: z.string(),
  budget,
  template: name.optional(),
  namespaces: z.array(name),
  createdAt: moment,
});
export type Tenant = z.infer<typeof tenant>;
giveExample(tenant, {
  name: 'team-a',
  id: 'p2v6h8wq3n',
  budget: DEFAULT_BUDGET,
  namespaces: [],
  createdAt: EXAMPLE_TIME,
});
