import type { Database } from './database.ts';
import type { Prisma } from './generated/client.ts';

/** Orders a cluster's deletion and ends its kubeconfigs. Resolves to false if it is protected, or is not as `where` says. */
export function orderDeletion(
  { prisma }: Database,
  id: string,
  where: Prisma.ClusterWhereInput = {},
): Promise<boolean> {
  return prisma.$transaction(async ({ cluster, credential }) => {
    const { count } = await cluster.updateMany({
      where: { ...where, id, deletedAt: null, deletionProtection: false },
      data: { deletedAt: new Date() },
    });
    if (count > 0) await credential.deleteMany({ where: { clusterId: id } });
    return count > 0;
  });
}
