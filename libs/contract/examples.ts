import { z } from 'zod';

// Not zod's own registry, whose entries would also end up in the CRDs.
const examples = new WeakMap<z.core.$ZodType, unknown>();

export const EXAMPLE_TIME = '2027-01-04T09:30:00.000Z';

/** Gives a schema the example that the OpenAPI document shows, and returns that for use in others. */
export function giveExample<Schema extends z.ZodType, const Example extends z.input<Schema>>(
  schema: Schema,
  example: Example,
): Example {
  examples.set(schema, example);
  return example;
}

export const exampleOf = (schema: z.core.$ZodType): unknown =>
  examples.get(schema) ?? (schema instanceof z.ZodPrefault ? exampleOf(schema.unwrap()) : undefined);

/** A reply that is not JSON. */
export function textLike(example: string): z.ZodString {
  const schema = z.string();
  giveExample(schema, example);
  return schema;
}
