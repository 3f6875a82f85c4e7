import type { Page, PageQuery } from '#libs/contract/common';

/** `items` has one more than the limit if there is a next page. */
export function toPage<Item>(items: Item[], { limit }: PageQuery, cursorOf: (item: Item) => string): Page<Item> {
  const last = items.length > limit ? items[limit - 1] : undefined;
  return { items: items.slice(0, limit), next: last && cursorOf(last) };
}
