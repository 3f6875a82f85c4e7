import { Gauge } from 'prom-client';
import { phaseOf, type ClusterRecord } from '#libs/db/cluster-record';
import { newCluster } from '#libs/db/new-cluster';
import { FairQueue } from '#libs/kube/fair-queue';
import { describeError } from '#libs/runtime/errors';
import type { ReconcilerOptions } from './context.ts';

// A start takes the processors, which the first calls to a cluster that was just claimed should have.
const REFILL_AFTER_MS = 1500;

const isStarting = ({ conditions, deletedAt }: ClusterRecord): boolean => !deletedAt && !conditions.ControlPlaneReady;

/** Adds one cluster at a time, and none while another is starting. Each change of a cluster brings us back. */
async function resize({ database, directory }: ReconcilerOptions): Promise<void> {
  const { cluster, clusterVersion } = database.prisma;
  const unclaimed = { tenantId: null, deletedAt: null };
  const versions = await clusterVersion.findMany({ include: { clusters: { where: unclaimed, select: { id: true } } } });
  const surplus = versions.flatMap(({ clusters, poolSize }) => clusters.slice(poolSize).map(({ id }) => id));
  if (surplus.length > 0)
    await cluster.updateMany({ where: { ...unclaimed, id: { in: surplus } }, data: { deletedAt: new Date() } });
  const short = versions.find(({ clusters, poolSize }) => clusters.length < poolSize);
  if (short && !directory.all().some(isStarting))
    await cluster.create({ data: await newCluster(database, short.name) });
}

/** Keeps started clusters that belong to nobody, so that a create is only an update of a row. */
export function keepPoolFilled(options: ReconcilerOptions): () => Promise<void> {
  const { database, directory, registry, log } = options;
  const ready: Gauge = new Gauge({
    name: 'vcm_pool_ready',
    help: 'Unclaimed clusters that are running',
    registers: [registry],
    collect: () =>
      ready.set(
        [...directory.idsOf(null)]
          .flatMap((id) => directory.get(id) ?? [])
          .filter((each) => phaseOf(each) === 'Running').length,
      ),
  });
  const lane = new FairQueue({ concurrency: 1, perLane: 1 }).lane({
    reconcile: () => resize(options),
    onError: (error) => log.debug({ cause: describeError(error) }, 'Cannot fill the pool yet'),
  });
  const revisit = (): void => lane.addAfter('pool', REFILL_AFTER_MS);
  const subscriptions = [directory.onChange(revisit), database.changes.subscribe('ClusterVersion', revisit)];
  lane.add('pool');
  return async () => {
    for (const unsubscribe of subscriptions) unsubscribe();
    await lane.close();
  };
}
