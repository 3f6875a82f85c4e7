import { Injectable } from '@nestjs/common';
import type { ClusterVersion, UpdateVersion } from '#libs/contract/clusters';
import { Database } from '#libs/db/database';
import { DEFAULT_RELEASE, KUBERNETES_RELEASES } from '#setup/programs';
import { Problem } from '../http/problem.ts';

/** Writes the releases that come with vcm into the catalogue. */
export async function seedVersions({ prisma }: Database): Promise<void> {
  for (const [name, release] of Object.entries(KUBERNETES_RELEASES)) {
    const fields = { release, isDefault: release === DEFAULT_RELEASE };
    await prisma.clusterVersion.upsert({
      where: { name },
      create: { name, ...fields, poolSize: Number(fields.isDefault) },
      update: fields,
    });
  }
}

@Injectable()
export class VersionsService {
  constructor(private readonly database: Database) {}

  list(): Promise<ClusterVersion[]> {
    return this.database.prisma.clusterVersion.findMany({ orderBy: { name: 'asc' } });
  }

  async update(name: string, data: UpdateVersion): Promise<ClusterVersion> {
    const [updated] = await this.database.prisma.clusterVersion.updateManyAndReturn({ where: { name }, data });
    if (!updated) throw new Problem(404, `There is no version "${name}".`);
    return updated;
  }

  /** The version of this name, or without one the default. */
  async resolve(name: string | undefined): Promise<ClusterVersion> {
    const versions = await this.list();
    const found = versions.find((each) => (name === undefined ? each.isDefault : each.name === name));
    if (found) return found;
    const known = versions.map((each) => each.name).join(', ');
    throw Problem.inField(400, 'version', `There is no version "${name}". Choose one of ${known}.`);
  }
}
