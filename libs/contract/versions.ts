import { z } from 'zod';
import { text } from './common.ts';
import { giveExample } from './examples.ts';

const poolSize = z.int().min(0).max(50).describe('How many unclaimed clusters to keep started');

export const clusterVersion = z.object({
  name: z.string(),
  release: z.string(),
  source: z.string().optional(),
  isDefault: z.boolean(),
  poolSize: z.int(),
});
export type ClusterVersion = z.infer<typeof clusterVersion>;
giveExample(clusterVersion, { name: '1.34', release: '1.34.3', isDefault: true, poolSize: 1 });

export const updateVersion = z.strictObject({ poolSize });
export type UpdateVersion = z.infer<typeof updateVersion>;
giveExample(updateVersion, { poolSize: 2 });

export const putVersion = z.strictObject({
  release: z.string('Give a release, in quotes').regex(/^1\.\d{2,3}\.\d{1,3}$/, 'Give a release such as 1.35.0'),
  source: text(500)
    .min(1)
    .optional()
    .describe('The registry of its images or, for the process driver, the directory of its programs'),
  isDefault: z.boolean().optional().describe('True makes it the default, in place of the one that is'),
  poolSize: poolSize.optional(),
});
export type PutVersion = z.infer<typeof putVersion>;
giveExample(putVersion, { release: '1.35.0', poolSize: 0 });

export const minorOf = (version: string): number => Number(version.split('.')[1]);
