import { Injectable } from '@nestjs/common';
import type { WithNotices } from '#libs/contract/apply';
import { minorOf, type ClusterVersion, type PutVersion, type UpdateVersion } from '#libs/contract/versions';
import { Database } from '#libs/db/database';
import type { ClusterVersion as VersionRow } from '#libs/db/generated/client';
import { oneAtATime } from '#libs/db/one-at-a-time';
import { describeError } from '#libs/runtime/errors';
import { DEFAULT_RELEASE, KUBERNETES_RELEASES } from '#setup/programs';
import { type Said, settingsToWrite } from '../apply/write.ts';
import { ControlPlanes } from '../control-planes.ts';
import { Problem } from '../http/problem.ts';

const OLDEST = '1.32';

/** Fills an empty catalogue with the releases that come with vcm. After that it is the administrator's. */
export function seedVersions(database: Database): Promise<void> {
  return oneAtATime(database, 'versions', async ({ clusterVersion }) => {
    if ((await clusterVersion.count()) > 0) return;
    const data = Object.entries(KUBERNETES_RELEASES).map(([name, release]) => {
      const isDefault = release === DEFAULT_RELEASE;
      return { name, release, isDefault, poolSize: Number(isDefault) };
    });
    await clusterVersion.createMany({ data });
  });
}

export const showVersion = ({ name, release, source, isDefault, poolSize }: VersionRow): ClusterVersion => ({
  name,
  release,
  source: source ?? undefined,
  isDefault,
  poolSize,
});

function requireChangeable(row: VersionRow | null, byResource: boolean): void {
  if (row?.isOwned && !byResource)
    throw new Problem(409, `The ClusterVersion ${row.name} owns this version. Change that.`);
}

@Injectable()
export class VersionsService {
  constructor(
    private readonly database: Database,
    private readonly controlPlanes: ControlPlanes,
  ) {}

  list(): Promise<VersionRow[]> {
    return this.database.prisma.clusterVersion.findMany({ orderBy: { name: 'asc' } });
  }

  async find(name: string): Promise<VersionRow> {
    const found = await this.database.prisma.clusterVersion.findUnique({ where: { name } });
    if (!found) throw new Problem(404, `There is no version "${name}".`);
    return found;
  }

  async update(name: string, data: UpdateVersion): Promise<VersionRow> {
    requireChangeable(await this.find(name), false);
    return this.database.prisma.clusterVersion.update({ where: { name }, data });
  }

  /** Clusters keep the release that they have until they are upgraded. */
  async put(
    name: string,
    request: PutVersion,
    { byResource = false, said }: { byResource?: boolean; said?: Said },
  ): Promise<WithNotices<{ row: VersionRow; isNew: boolean }>> {
    const known = await this.database.prisma.clusterVersion.findUnique({ where: { name } });
    const stored = known && {
      settings: { release: known.release, source: known.source ?? undefined },
      applied: known.applied,
    };
    const { settings, applied, notices } = settingsToWrite(request, said, stored);
    const { release, source, isDefault, poolSize } = settings;
    if (release.replace(/\.\d+$/, '') !== name)
      throw Problem.inField(400, 'release', `Give a release of ${name}, such as ${name}.0.`);
    if (minorOf(name) < minorOf(OLDEST))
      throw Problem.inField(400, 'release', `vcm runs Kubernetes ${OLDEST} and later.`);
    await this.controlPlanes.driver.prepare({ release, source }).catch((error: unknown) => {
      throw Problem.inField(
        422,
        source ? 'source' : 'release',
        `Cannot get its programs: ${describeError(error).slice(-300)}`,
      );
    });
    return oneAtATime(this.database, 'versions', async ({ clusterVersion }) => {
      const before = await clusterVersion.findUnique({ where: { name } });
      requireChangeable(before, byResource);
      if (isDefault === false && before?.isDefault && !byResource)
        throw Problem.inField(400, 'isDefault', `${name} is the default version. Make another the default first.`);
      if (isDefault) await clusterVersion.updateMany({ data: { isDefault: false } });
      const fields = {
        release,
        source: source ?? null,
        isDefault: isDefault || undefined,
        poolSize,
        isOwned: byResource,
        applied,
      };
      return {
        row: await clusterVersion.upsert({ where: { name }, create: { name, ...fields }, update: fields }),
        isNew: !before,
        notices,
      };
    });
  }

  async delete(name: string, byResource = false): Promise<void> {
    const { cluster, clusterVersion } = this.database.prisma;
    const row = await this.find(name);
    requireChangeable(row, byResource);
    if (row.isDefault) throw new Problem(409, `${name} is the default version. Make another the default first.`);
    const isTarget = {
      AND: [
        { operation: { path: ['target', 'versionName'], equals: name } },
        { operation: { path: ['state'], equals: 'Running' } },
      ],
    };
    const users = await cluster.count({ where: { OR: [{ versionName: name }, isTarget] } });
    if (users > 0)
      throw new Problem(409, `${users} clusters run ${name}. Upgrade or delete them, and set its poolSize to 0.`);
    if (await this.database.prisma.snapshot.count({ where: { origin: { path: ['versionName'], equals: name } } })) {
      throw new Problem(
        409,
        `There are snapshots of ${name}, which could not be restored without it. Delete them first.`,
      );
    }
    await clusterVersion.deleteMany({ where: { name } });
  }

  /** The version of this name, or without one the default. */
  async resolve(name: string | undefined): Promise<VersionRow> {
    const versions = await this.list();
    const found = versions.find((each) => (name === undefined ? each.isDefault : each.name === name));
    if (found) return found;
    const known = versions.map((each) => each.name).join(', ');
    throw Problem.inField(400, 'version', `There is no version "${name}". Choose one of ${known}.`);
  }
}
