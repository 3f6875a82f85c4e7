import { z } from 'zod';
import { giveExample } from './examples.ts';

export const diagnosis = z.object({
  driver: z.string(),
  workers: z
    .record(z.string(), z.array(z.string()))
    .describe('The names of the managers and syncers that share the work'),
  troubles: z.array(z.string()).describe('What is wrong with clusters, a line each'),
  orphans: z
    .array(z.string())
    .describe('Namespaces of control planes that this database has no record of. They are left alone'),
});
export type Diagnosis = z.infer<typeof diagnosis>;
giveExample(diagnosis, {
  driver: 'kubernetes',
  workers: { manager: ['vcm-manager-0'], syncer: ['vcm-syncer-0'] },
  troubles: [],
  orphans: [],
});
