import { z } from 'zod';
import { exampleOf, giveExample } from './examples.ts';

export const applyQuery = z.object({
  apply: z
    .stringbool()
    .default(false)
    .describe('Change only what the body says, or what the last apply said and this one does not'),
});
export type ApplyQuery = z.infer<typeof applyQuery>;

export type WithNotices<T> = T & { notices?: string[] };

/** What a PUT answers. */
export function withNotices(schema: z.ZodObject): z.ZodType {
  const notices = z
    .array(z.string())
    .optional()
    .describe('Of an apply: what it reset, and the limits that it changed or kept');
  const extended: z.ZodType = schema.extend({ notices });
  giveExample(extended, exampleOf(schema));
  return extended;
}
