import type { KubeClient, ListOptions, Page } from '#libs/kube/client';
import type { KubeObject } from '#libs/kube/objects';
import { pathOf, type Resource } from '#libs/kube/resources';

const PAGE_SIZE = 250;
const MOST_PAGES = 20;
const MOST_BYTES = 32 * 2 ** 20;
const TIMEOUT_MS = 10_000;

export interface BoundedList<Item> {
  items: Item[];
  isWhole: boolean;
}

/** Stops at a number of objects or bytes: a tenant decides how large its objects are. */
export async function boundedList<T extends KubeObject, Item>(
  client: KubeClient,
  resource: Resource<T>,
  summarize: (object: T) => Item,
  { namespace, ...selectors }: Omit<ListOptions, 'signal'> = {},
): Promise<BoundedList<Item>> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const items: Item[] = [];
  let next: string | undefined;
  let bytes = 0;
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const body = await client.open('GET', pathOf(resource, { namespace }), {
      query: { ...selectors, limit: PAGE_SIZE, continue: next },
      signal,
    });
    const chunks: Buffer[] = [];
    for await (const chunk of body as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > MOST_BYTES) return { items, isWhole: false };
      chunks.push(chunk);
    }
    const page = JSON.parse(Buffer.concat(chunks).toString()) as Page<T>;
    items.push(...page.items.map(summarize));
    next = page.metadata.continue;
    if (!next) break;
  }
  return { items, isWhole: !next };
}
