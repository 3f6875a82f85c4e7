import { isDeepStrictEqual } from 'node:util';
import { showAmount, type BudgetItem } from '#libs/contract/budgets';

type Fields = Record<string, unknown>;

export interface ApplyRules {
  /** Fields whose entries are applied one by one. */
  maps?: string[];
  /** Protections and limits, each with how a file lifts it. Leaving one out does not. */
  limits?: Record<string, string>;
}

export interface Merged<Settings> {
  /** All of them, as a PUT takes them. */
  settings: Settings;
  /** To be stored for the next apply. */
  applied: string[];
  notices: string[];
}

const pathsIn = (fields: object, maps: string[]): Map<string, unknown> =>
  new Map(
    Object.entries(fields as Fields)
      .filter(([, value]) => value !== undefined)
      .flatMap(([field, value]) =>
        maps.includes(field)
          ? Object.entries(value as Fields).map(([key, entry]) => [`${field}.${key}`, entry] as const)
          : [[field, value] as const],
      ),
  );

function split(path: string): [field: string, key: string] {
  const [field = '', ...rest] = path.split('.');
  return [field, rest.join('.')];
}

function fieldsFrom(paths: Map<string, unknown>): Fields {
  const fields: Fields = {};
  for (const [path, value] of paths) {
    const [field, key] = split(path);
    if (key) ((fields[field] ??= {}) as Fields)[key] = value;
    else fields[field] = value;
  }
  return fields;
}

const show = (path: string, value: unknown): string =>
  typeof value === 'number' ? showAmount(split(path)[1] as BudgetItem, value) : JSON.stringify(value);

/**
 * A three-way merge, as kubectl apply does it. `current` leaves out what is at its default, and is undefined for a new
 * object. `before` has the paths that the last apply gave. What others have set stays.
 */
export function mergeApplied<Settings extends object>(
  current: Settings | undefined,
  before: string[],
  said: Partial<Settings>,
  { maps = [], limits = {} }: ApplyRules = {},
): Merged<Settings> {
  const [next, given] = [pathsIn(current ?? {}, maps), pathsIn(said, maps)];
  const [applied, notices] = [[...given.keys()], [] as string[]];
  for (const path of before.filter((each) => !given.has(each) && next.has(each))) {
    const [field] = split(path);
    const was = show(path, next.get(path));
    if (limits[field] && !isDeepStrictEqual((said as Fields)[field], {})) {
      applied.push(path);
      notices.push(`${path} stays ${was}, though the file no longer has it. To lift it, write ${limits[field]}.`);
    } else {
      next.delete(path);
      notices.push(`${path} is back at its default${limits[field] ? `, and was ${was}` : ''}.`);
    }
  }
  for (const [path, value] of given) {
    const [field, key] = split(path);
    // An amount may be above its default. Any other limit is off by default.
    const was = next.has(path) ? show(path, next.get(path)) : current && key && 'at its default';
    if (limits[field] && was && !isDeepStrictEqual(next.get(path), value))
      notices.push(`${path} is now ${show(path, value)}, and was ${was}.`);
    next.set(path, value);
  }
  return { settings: fieldsFrom(next) as Settings, applied, notices };
}
