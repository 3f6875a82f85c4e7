import { QueryClient } from '@tanstack/react-query';
import { createClient } from '#libs/client/index';
import type { Page, ProblemDetails } from '#libs/contract/common';
import { session, signOut } from './session.ts';

export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly problem: Partial<ProblemDetails> = {},
  ) {
    super(problem.detail ?? `The manager answered with status ${status}.`);
  }
}

export const api = createClient({ url: location.origin, token: () => session.value.token ?? '' });

type Reply<Data> = Promise<{ data?: Data; error?: unknown; response: Response }>;

/** Resolves to the body of a request that succeeded. A credential that is refused ends the session. */
export async function bodyOf<Data>(request: Reply<Data>): Promise<Data> {
  const { data, error, response } = await request.catch((cause: unknown) => {
    throw new Error('The manager does not answer. Check your connection.', { cause });
  });
  if (response.ok) return data as Data;
  if (response.status === 401 && session.value.token) signOut('Your sign-in has expired or was revoked.');
  throw new ApiError(response.status, error as Partial<ProblemDetails> | undefined);
}

export async function allPages<Item>(
  request: (query: { limit: number; after?: string }) => Reply<Page<Item>>,
): Promise<Item[]> {
  const items: Item[] = [];
  let after: string | undefined;
  do {
    const page = await bodyOf(request({ limit: 1000, after }));
    items.push(...page.items);
    after = page.next;
  } while (after);
  return items;
}

// Only clusters have a stream of events. Whatever else is on screen is read again.
export const queries = new QueryClient({
  defaultOptions: {
    queries: { retry: false, refetchInterval: 5000, networkMode: 'always' },
    mutations: { gcTime: 0, networkMode: 'always' },
  },
});

session.subscribe(() => {
  if (!session.value.token) queries.clear();
});
