const isEmpty = (value: unknown): boolean =>
  value === undefined || value === null || (typeof value === 'object' && Object.values(value).every(isEmpty));

/** Whether `actual` has every value in `wanted`. Servers add fields, and leave empty ones out. */
export function contains(actual: unknown, wanted: unknown): boolean {
  if (wanted === undefined || wanted === null) return true;
  if (typeof wanted !== 'object') return actual === wanted;
  if (typeof actual !== 'object' || actual === null) return isEmpty(wanted);
  if (Array.isArray(wanted) && wanted.length !== (actual as unknown[]).length) return false;
  return Object.entries(wanted).every(([key, value]) => contains((actual as Record<string, unknown>)[key], value));
}

/** Whether two values mean the same to an API server. */
export const equivalent = (one: unknown, other: unknown): boolean => contains(one, other) && contains(other, one);
