import type { ClusterRecord } from '#libs/domain/cluster';
import { stateOf } from '#libs/domain/lifecycle';
import { isSameRelease, releaseOf } from '#libs/domain/release';
import type { ManagerContext } from './lifecycle/context.ts';
import type { PeriodicTask } from './periodic-task.ts';

// A start takes the processors, which the first calls to a cluster that was just claimed should have.
const REFILL_AFTER_MS = 1500;
const LONGEST_WAIT_MS = 15_000;
const REPLACE_AFTER_MS = 5 * 60_000;

const isStarting = (record: ClusterRecord): boolean =>
  !record.conditions.ControlPlaneReady && ['Starting', 'NotReady'].includes(stateOf(record));

const isBroken = ({ conditions }: ClusterRecord): boolean => conditions.ControlPlaneReady?.status === false;

export const poolMembers = ({ directory }: Pick<ManagerContext, 'directory'>): ClusterRecord[] =>
  directory.recordsOf(null).filter(({ deletedAt }) => !deletedAt);

/**
 * Keeps started clusters that belong to nobody, so that a create is only an update of a row. It adds one at a time, and
 * lets other clusters start first, but not for long.
 */
export function poolTask(context: ManagerContext): PeriodicTask {
  const { database, directory, clock } = context;
  let waitingSince: number | undefined;

  const isBeyondHope = (record: ClusterRecord): boolean =>
    isBroken(record) && clock.now() - Date.parse(record.conditions.ControlPlaneReady?.since ?? '') > REPLACE_AFTER_MS;

  async function run(): Promise<number | undefined> {
    await directory.catchUp();
    const versions = await database.versions.list();
    const members = poolMembers(context).sort((one, other) => Number(isBroken(one)) - Number(isBroken(other)));
    const of = (version: string): ClusterRecord[] => members.filter(({ versionName }) => versionName === version);
    const surplus = [
      ...members.filter((member) => !versions.some((version) => isSameRelease(releaseOf(version), member))),
      ...versions.flatMap(({ name, poolSize }) => of(name).slice(poolSize)),
      ...members.filter(isBeyondHope),
    ];
    if (surplus.length > 0) await database.clusterCreation.retireFromPool(surplus.map(({ id }) => id));
    const short = versions.find(({ name, poolSize }) => of(name).length < poolSize);
    if (short && directory.all().some(isStarting)) {
      const leftMs = (waitingSince ??= clock.now()) + LONGEST_WAIT_MS - clock.now();
      if (leftMs > 0) return leftMs;
    }
    waitingSince = undefined;
    if (short) await directory.refresh(await database.clusterCreation.addToPool(releaseOf(short)));
    return undefined;
  }

  const follows = { tables: ['Cluster', 'ClusterVersion'], afterChangeMs: REFILL_AFTER_MS };
  return { name: 'pool', everyMs: REPLACE_AFTER_MS, follows, run };
}
