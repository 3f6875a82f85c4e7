import { Injectable } from '@nestjs/common';
import type { WithNotices } from '#libs/contract/apply';
import { minorOf, type ClusterVersion, type PutVersion, type UpdateVersion } from '#libs/contract/versions';
import { Database } from '#libs/db/database';
import type { VersionRecord } from '#libs/domain/release';
import { describeError } from '#libs/runtime/errors';
import { DEFAULT_RELEASE, KUBERNETES_RELEASES } from '#setup/programs';
import { type Said, settingsToWrite } from '../apply/write.ts';
import { ControlPlanes } from '../control-planes.ts';
import { Problem } from '../http/problem.ts';

const OLDEST = '1.32';

/** Fills an empty catalogue with the releases that come with vcm. After that it is the administrator's. */
export function seedVersions(database: Database): Promise<void> {
  return database.oneAtATime('versions', async ({ versions }) => {
    if ((await versions.list()).length > 0) return;
    for (const [name, release] of Object.entries(KUBERNETES_RELEASES)) {
      const isDefault = release === DEFAULT_RELEASE;
      await versions.save({ name, release, isDefault, poolSize: Number(isDefault) });
    }
  });
}

export const showVersion = ({ name, release, source, isDefault, poolSize }: VersionRecord): ClusterVersion => ({
  name,
  release,
  source: source ?? undefined,
  isDefault,
  poolSize,
});

const noSuchVersion = (name: string): Problem => new Problem(404, `There is no version "${name}".`);

function requireChangeable(row: VersionRecord | null, byResource: boolean): void {
  if (row?.isOwned && !byResource)
    throw new Problem(409, `The ClusterVersion ${row.name} owns this version. Change that.`);
}

@Injectable()
export class VersionsService {
  constructor(
    private readonly database: Database,
    private readonly controlPlanes: ControlPlanes,
  ) {}

  list(): Promise<VersionRecord[]> {
    return this.database.versions.list();
  }

  async find(name: string): Promise<VersionRecord> {
    const found = await this.database.versions.find(name);
    if (!found) throw noSuchVersion(name);
    return found;
  }

  async update(name: string, { poolSize }: UpdateVersion): Promise<VersionRecord> {
    requireChangeable(await this.find(name), false);
    return this.database.versions.setPoolSize(name, poolSize);
  }

  /** Clusters keep the release that they have until they are upgraded. */
  async put(
    name: string,
    request: PutVersion,
    { byResource = false, said }: { byResource?: boolean; said?: Said },
  ): Promise<WithNotices<{ row: VersionRecord; isNew: boolean }>> {
    const known = await this.database.versions.find(name);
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
    return this.database.oneAtATime('versions', async ({ versions }) => {
      const before = await versions.find(name);
      requireChangeable(before, byResource);
      if (isDefault === false && before?.isDefault && !byResource)
        throw Problem.inField(400, 'isDefault', `${name} is the default version. Make another the default first.`);
      const fields = {
        release,
        source: source ?? null,
        isDefault: isDefault || undefined,
        poolSize,
        isOwned: byResource,
        applied,
      };
      return {
        row: await versions.save({ name, ...fields }),
        isNew: !before,
        notices,
      };
    });
  }

  delete(name: string, byResource = false): Promise<void> {
    return this.database.oneAtATime('versions', async ({ versions, clusters, snapshots }) => {
      await versions.lock(name);
      const row = await versions.find(name);
      if (!row) throw noSuchVersion(name);
      requireChangeable(row, byResource);
      if (row.isDefault) throw new Problem(409, `${name} is the default version. Make another the default first.`);
      const users = await clusters.countUsing(name);
      if (users > 0)
        throw new Problem(409, `${users} clusters run ${name}. Upgrade or delete them, and set its poolSize to 0.`);
      if (await snapshots.countOfVersion(name))
        throw new Problem(
          409,
          `There are snapshots of ${name}, which could not be restored without it. Delete them first.`,
        );
      await versions.remove(name);
    });
  }

  /** The version of this name, or without one the default. */
  async resolve(name: string | undefined): Promise<VersionRecord> {
    const versions = await this.list();
    const found = versions.find((each) => (name === undefined ? each.isDefault : each.name === name));
    if (found) return found;
    const known = versions.map((each) => each.name).join(', ');
    throw Problem.inField(400, 'version', `There is no version "${name}". Choose one of ${known}.`);
  }
}
