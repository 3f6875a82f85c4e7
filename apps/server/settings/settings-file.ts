import { parseAllDocuments } from 'yaml';
import { z } from 'zod';
import { describeError, UserError } from '#libs/runtime/errors';
import { readIfPresent } from '#libs/runtime/files';
import { valueOfDocument } from '#libs/runtime/yaml';

/** Several documents count as one. */
export function parseSettings<T>(schema: z.ZodType<T>, text: string): T {
  const settings = new Map<string, unknown>();
  for (const document of parseAllDocuments(text)) {
    for (const [name, value] of Object.entries(z.looseObject({}).parse(valueOfDocument(document) ?? {}))) {
      if (settings.has(name)) throw new Error(`${name} is given twice`);
      settings.set(name, value ?? undefined);
    }
  }
  return schema.parse(Object.fromEntries(settings));
}

/** Without a file, the defaults. */
export async function readSettings<T>(what: string, schema: z.ZodType<T>, file: string | undefined): Promise<T> {
  if (!file) return schema.parse({});
  try {
    const text = await readIfPresent(file);
    if (text === undefined) throw new Error('there is no such file');
    return parseSettings(schema, text);
  } catch (error) {
    const cause = error instanceof z.ZodError ? `\n${z.prettifyError(error)}` : describeError(error);
    throw new UserError(`Cannot use ${what} ${file}: ${cause}`);
  }
}
