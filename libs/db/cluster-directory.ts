import type { ClusterKeys } from '#libs/pki/cluster-keys';
import { asRecord, WITH_NAMES, type ClusterRecord } from '#libs/domain/cluster';
import type { Database } from './database.ts';
import { Mirror } from './postgres/mirror.ts';

/** Every virtual cluster's record, in memory. */
export class ClusterDirectory extends Mirror<ClusterRecord> {
  private readonly byTenant = new Map<string | null, Set<string>>();

  private constructor(private readonly database: Database) {
    super(database.changes, 'Cluster', async (ids) =>
      (await database.prisma.cluster.findMany({ where: ids && { id: { in: ids } }, ...WITH_NAMES })).map(asRecord),
    );
    this.onChange((id, previous) => {
      const current = this.get(id);
      if (previous) this.byTenant.get(previous.tenantId)?.delete(id);
      if (current) this.byTenant.getOrInsert(current.tenantId, new Set()).add(id);
    });
  }

  static async open(database: Database): Promise<ClusterDirectory> {
    const directory = new ClusterDirectory(database);
    await directory.refresh();
    return directory;
  }

  idsOf(tenantId: string | null): Iterable<string> {
    return this.byTenant.get(tenantId) ?? [];
  }

  keysOf({ id, keys }: ClusterRecord): ClusterKeys {
    return this.database.cipher.decrypt(id, keys);
  }
}
