import type { Document } from 'yaml';

const DEEPEST = 200;

function requireFinite(value: unknown, ancestors: Set<unknown>): void {
  if (typeof value !== 'object' || value === null) return;
  if (ancestors.has(value)) throw new Error('an alias refers to something that contains it.');
  if (ancestors.size >= DEEPEST) throw new Error(`it is nested deeper than ${DEEPEST} levels.`);
  ancestors.add(value);
  for (const field of Object.values(value)) requireFinite(field, ancestors);
  ancestors.delete(value);
}

/** What a document says, if JSON could say it too. Otherwise it throws the reason. */
export function valueOfDocument(document: Document): unknown {
  if (document.errors[0]) throw document.errors[0];
  const value: unknown = document.toJS();
  requireFinite(value, new Set());
  return value;
}
