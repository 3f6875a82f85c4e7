import { z } from 'zod';
import { freeObject, longText, name, text } from './common.ts';
import { giveExample } from './examples.ts';

export const LARGEST_ADD_ON_BYTES = 8 * 2 ** 20;

// Helm takes no longer name for a release.
export const addOnName = name.max(53);
export const addOnVersion = z
  .string('Give a version, in quotes')
  .regex(/^[a-z0-9][-a-z0-9.]{0,62}$/, 'Use lowercase letters, digits, dots and hyphens');

const chart = z
  .strictObject({
    url: text(1000)
      .regex(/^(https|oci):\/\//, 'Give the https:// address of a packaged chart, or an oci:// one with its tag')
      .optional(),
    archive: z.base64().optional().describe('A packaged chart'),
  })
  .refine(({ url, archive }) => !url !== !archive, 'Give either url or archive');

export const addOnContent = z
  .strictObject({
    manifests: longText.optional().describe('YAML, of any number of documents'),
    chart: chart.optional(),
  })
  .refine((content) => !content.manifests !== !content.chart, 'Give either manifests or chart');
export type AddOnContent = z.infer<typeof addOnContent>;
giveExample(addOnContent, { manifests: 'apiVersion: v1\nkind: Namespace\nmetadata:\n  name: tools\n' });

export const addOn = z.object({ name: z.string(), version: z.string(), type: z.enum(['manifests', 'chart']) });
export type AddOn = z.infer<typeof addOn>;
giveExample(addOn, { name: 'tools', version: '1.0.0', type: 'manifests' });

/** How a template uses one. */
export const addOnUse = z.strictObject({
  name: addOnName,
  version: addOnVersion,
  namespace: name.default('default').describe('For what names none'),
  values: freeObject.optional().describe("A chart's values. Tenants can read them"),
});
export type AddOnUse = z.infer<typeof addOnUse>;

export const addOnStatus = z.object({
  name: z.string(),
  version: z.string(),
  state: z.enum(['Pending', 'Installed', 'Failed', 'Removing']),
  message: z.string().optional(),
});
export type AddOnStatus = z.infer<typeof addOnStatus>;
