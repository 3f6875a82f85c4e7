import { isAsleep, type ClusterRecord, type SleepOrder } from '#libs/domain/cluster';
import { setCondition } from '#libs/db/conditions';
import { wake } from '#libs/db/sleep';
import type { Pod } from '#libs/kube/objects';
import { ENDPOINT_SLICES, PODS } from '#libs/kube/resources';
import { originOf } from '#libs/translate/metadata';
import { clusterIdIn } from '#libs/domain/names';
import { ownerSelector } from '#libs/domain/ownership';
import { hasEnded } from '#libs/translate/pod/lifecycle';
import { obstacleToSleep } from '#libs/tenant/sleep-obstacles';
import { ownerOf, type Context } from '../lifecycle/context.ts';
import { provision } from './provision.ts';

const LONGEST_GRACE_SECONDS = 60;
// A pod that outstays its grace period by this much is on a dead node, or held by a finalizer.
const STUCK_AFTER_MS = 30_000;
const LOOK_AGAIN_MS = 1000;

const isCalledOff = ({ directory }: Context, { id, epoch }: ClusterRecord): boolean =>
  directory.get(id)?.epoch !== epoch;

/** Finished pods stay, for their logs. */
const isAwaited = (copy: Pod): boolean => {
  const { deletionTimestamp: deadline } = copy.metadata;
  return deadline ? Date.now() - Date.parse(deadline) < STUCK_AFTER_MS : !hasEnded(copy);
};

/** Hand-written endpoints name pods' addresses, which other tenants' pods will get. The syncer puts them back. */
async function withdrawEndpoints({ host }: Context, labelSelector: string): Promise<void> {
  for (const slice of await host.list(ENDPOINT_SLICES, { labelSelector })) {
    if (originOf(slice)) await host.delete(ENDPOINT_SLICES, slice.metadata);
  }
}

/** Resolves to whether the cluster's pods are gone. On waking, the syncer tells their controllers. */
export async function stopPods(context: Context, record: ClusterRecord): Promise<boolean> {
  const { host, database } = context;
  const labelSelector = ownerSelector(ownerOf(context, record));
  const labelled = await host.list(PODS, { labelSelector });
  const copies = labelled.filter((copy) => clusterIdIn(copy.metadata.namespace ?? '') === record.id && isAwaited(copy));
  const running = copies.filter(
    ({ metadata }) => (metadata.deletionGracePeriodSeconds ?? Infinity) > LONGEST_GRACE_SECONDS,
  );
  if (running.length > 0) {
    await database.prisma.cluster.updateMany({ where: { id: record.id }, data: { podsStoppedAt: new Date() } });
    await withdrawEndpoints(context, labelSelector);
  }
  for (const { metadata, spec } of running) {
    if (isCalledOff(context, record)) break;
    const gracePeriodSeconds = Math.min(spec.terminationGracePeriodSeconds ?? Infinity, LONGEST_GRACE_SECONDS);
    await host.delete(PODS, metadata, { gracePeriodSeconds });
  }
  return copies.length === 0;
}

/** The control plane goes last, so that pods have their DNS and API server while they shut down. */
export async function fallAsleep(context: Context, record: ClusterRecord, order: SleepOrder): Promise<void> {
  const { database, directory, driver } = context;
  if (isAsleep(record)) return;
  // Only a cluster that is up can say what would be lost. Each of these steps changes its record, and brings us back.
  if (!(order.stopWorkloads && order.force)) {
    await provision(context, record);
    if (!record.endpoint || !record.conditions.ControlPlaneReady?.status) return;
  }
  // Until then, the syncer would replace the pods that we stop.
  if (record.conditions.SyncerReady?.reason !== 'Stopped') return;
  const obstacle = await obstacleToSleep(directory, record, order);
  if (obstacle) return wake(database, record, obstacle);
  if (order.stopWorkloads && !(await stopPods(context, record))) return context.revisit(record.id, LOOK_AGAIN_MS);
  if (isCalledOff(context, record)) return;
  await driver.stop(record.id);
  await setCondition(database, record, 'ControlPlaneReady', { status: false, reason: 'Asleep' });
}
