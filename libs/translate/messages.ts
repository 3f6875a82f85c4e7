import { superNamespace } from '#libs/domain/names';

// Followed by a slash, it is the host of an image or the domain of a label.
const COPY_PREFIX = /(?<![\w.-])vcm(?:-[0-9a-f]{25})?\.(?![a-z0-9.:-]*\/)/g;

export interface MessageScope {
  clusterId: string;
  namespace?: string;
  /** Further names and uids of the super cluster, each with the tenant's own. */
  aliases?: [string | undefined, string | undefined][];
}

/** A message of the super cluster, with the names that the tenant knows. */
export function tenantMessage(message: string, { clusterId, namespace, aliases = [] }: MessageScope): string {
  let text = namespace ? message.replaceAll(superNamespace(clusterId, namespace), namespace) : message;
  for (const [theirs, ours] of aliases) if (theirs && ours) text = text.replaceAll(theirs, ours);
  return text.replace(COPY_PREFIX, '');
}

/** A copy of `value` with every `message` in it, at any depth, rewritten. */
export function withMessages<T>(value: T, rewrite: (message: string) => string): T {
  if (Array.isArray(value)) return value.map((item: unknown) => withMessages(item, rewrite)) as T;
  if (typeof value !== 'object' || value === null) return value;
  // What a container left as its termination message is its own.
  if ('exitCode' in value && !('reason' in value && value.reason === 'StartError')) return value;
  const copy: Record<string, unknown> = {};
  for (const [key, field] of Object.entries(value)) {
    copy[key] = key === 'message' && typeof field === 'string' ? rewrite(field) : withMessages(field, rewrite);
  }
  return copy as T;
}
