import { RequestRefused } from '#libs/domain/refusal';
import type { VersionRecord } from '#libs/domain/release';
import type { Connection, Queries } from '../postgres/connection.ts';

type Version = Pick<VersionRecord, 'name' | 'release'> & Partial<VersionRecord>;

/** Keeps a version from deletion until the transaction ends, by when an operation's row must name it. */
export async function holdVersion(prisma: Queries, name: string): Promise<void> {
  const found = await prisma.$executeRaw`SELECT FROM "ClusterVersion" WHERE name = ${name} FOR KEY SHARE`;
  if (found === 0) throw new RequestRefused(`The version ${name} has been withdrawn.`);
}

export class Versions {
  constructor(private readonly db: Connection) {}

  list(): Promise<VersionRecord[]> {
    return this.db.prisma.clusterVersion.findMany({ orderBy: { name: 'asc' } });
  }

  find(name: string): Promise<VersionRecord | null> {
    return this.db.prisma.clusterVersion.findUnique({ where: { name } });
  }

  /** Until the transaction ends, no cluster can come to use it. */
  async lock(name: string): Promise<void> {
    await this.db.prisma.$executeRaw`SELECT FROM "ClusterVersion" WHERE name = ${name} FOR UPDATE`;
  }

  /** If it is the default, no other is. */
  save(version: Version): Promise<VersionRecord> {
    return this.db.atomically(async ({ clusterVersion }) => {
      if (version.isDefault) await clusterVersion.updateMany({ data: { isDefault: false } });
      return clusterVersion.upsert({ where: { name: version.name }, create: version, update: version });
    });
  }

  setPoolSize(name: string, poolSize: number | undefined): Promise<VersionRecord> {
    return this.db.prisma.clusterVersion.update({ where: { name }, data: { poolSize } });
  }

  async remove(name: string): Promise<void> {
    await this.db.prisma.clusterVersion.deleteMany({ where: { name } });
  }
}
