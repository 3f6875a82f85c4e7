import { Gauge } from 'prom-client';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import { phaseOf, type ClusterRecord } from '#libs/domain/cluster';
import { isSameRelease, newCluster, releaseOf } from '#libs/db/new-cluster';
import { startChore } from './periodic-task.ts';
import type { ReconcilerOptions } from './lifecycle/context.ts';

// A start takes the processors, which the first calls to a cluster that was just claimed should have.
const REFILL_AFTER_MS = 1500;
const REPLACE_AFTER_MS = 5 * 60_000;

const isStarting = ({ conditions, deletedAt }: ClusterRecord): boolean => !deletedAt && !conditions.ControlPlaneReady;

const isBroken = ({ conditions }: ClusterRecord): boolean => conditions.ControlPlaneReady?.status === false;

const isBeyondHope = (record: ClusterRecord): boolean =>
  isBroken(record) && Date.now() - Date.parse(record.conditions.ControlPlaneReady?.since ?? '') > REPLACE_AFTER_MS;

const membersOf = (directory: ClusterDirectory): ClusterRecord[] =>
  [...directory.idsOf(null)].flatMap((id) => directory.get(id) ?? []).filter(({ deletedAt }) => !deletedAt);

/** Adds one cluster at a time, and none while another is starting. Each change of a cluster brings us back. */
async function resize({ database, directory }: ReconcilerOptions): Promise<void> {
  const { cluster, clusterVersion } = database.prisma;
  const versions = await clusterVersion.findMany();
  const members = membersOf(directory).sort((one, other) => Number(isBroken(one)) - Number(isBroken(other)));
  const of = (version: string): ClusterRecord[] => members.filter(({ versionName }) => versionName === version);
  const isOutdated = (member: ClusterRecord): boolean =>
    !versions.some((version) => isSameRelease(releaseOf(version), member));
  const surplus = [
    ...members.filter(isOutdated),
    ...versions.flatMap(({ name, poolSize }) => of(name).slice(poolSize)),
    ...members.filter(isBeyondHope),
  ];
  for (const { id } of surplus)
    await cluster.updateMany({ where: { id, tenantId: null }, data: { deletedAt: new Date() } });
  const short = versions.find(({ name, poolSize }) => of(name).length < poolSize);
  if (!short || directory.all().some(isStarting)) return;
  const { id } = await cluster.create({ data: await newCluster(database, releaseOf(short)) });
  await directory.refresh(id);
}

/** Keeps started clusters that belong to nobody, so that a create is only an update of a row. */
export function keepPoolFilled(options: ReconcilerOptions): () => Promise<void> {
  const { database, directory, registry } = options;
  const ready: Gauge = new Gauge({
    name: 'vcm_pool_ready',
    help: 'Unclaimed clusters that are running',
    registers: [registry],
    collect: () => ready.set(membersOf(directory).filter((each) => phaseOf(each) === 'Running').length),
  });
  const chore = startChore(options, 'pool', async () => {
    await resize(options);
    if (membersOf(directory).some(isBroken)) chore.runAfter(REPLACE_AFTER_MS);
  });
  const revisit = (): void => chore.runAfter(REFILL_AFTER_MS);
  const subscriptions = [directory.onChange(revisit), database.changes.subscribe('ClusterVersion', revisit)];
  return () => {
    for (const unsubscribe of subscriptions) unsubscribe();
    return chore.stop();
  };
}
