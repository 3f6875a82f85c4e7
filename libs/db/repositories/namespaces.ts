import type { NamespaceMapping } from '#libs/contract/clusters';
import type { PageQuery } from '#libs/contract/common';
import type { Connection } from '../postgres/connection.ts';
import { pageBy } from '../postgres/paging.ts';

/** The super namespace of each namespace of a cluster. */
export class Namespaces {
  constructor(private readonly db: Connection) {}

  async namesOf(clusterId: string): Promise<string[]> {
    return (await this.db.prisma.namespaceMapping.findMany({ where: { clusterId } })).map(({ name }) => name);
  }

  page(clusterId: string, query: PageQuery): Promise<NamespaceMapping[]> {
    return this.db.prisma.namespaceMapping.findMany({
      ...pageBy('name', query, { clusterId }),
      omit: { clusterId: true },
    });
  }

  async change(clusterId: string, added: NamespaceMapping[], removed: string[]): Promise<void> {
    const { namespaceMapping } = this.db.prisma;
    const data = added.map((mapping) => ({ ...mapping, clusterId }));
    if (added.length > 0) await namespaceMapping.createMany({ data, skipDuplicates: true });
    if (removed.length > 0) await namespaceMapping.deleteMany({ where: { clusterId, name: { in: removed } } });
  }
}
