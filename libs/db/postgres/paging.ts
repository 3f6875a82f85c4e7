import type { PageQuery } from '#libs/contract/common';

/** Prisma's arguments for the rows of one page, by a unique column, and one more to tell if there is a next. */
export function pageBy<Column extends string, Where extends object>(
  column: Column,
  { limit, after }: PageQuery,
  where: Where,
): { where: Where; orderBy: Record<Column, 'asc'>; take: number } {
  return {
    where: after === undefined ? where : { ...where, [column]: { gt: after } },
    orderBy: { [column]: 'asc' } as Record<Column, 'asc'>,
    take: limit + 1,
  };
}
