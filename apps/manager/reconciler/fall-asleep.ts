import { isAsleep, type ClusterRecord, type SleepOrder } from '#libs/db/cluster-record';
import { setCondition } from '#libs/db/conditions';
import { wake } from '#libs/db/sleep';
import { ENDPOINT_SLICES, PODS } from '#libs/kube/resources';
import { originOf } from '#libs/translate/metadata';
import { clusterIdIn } from '#libs/translate/names';
import { ownerSelector } from '#libs/translate/ownership';
import { hasEnded } from '#libs/translate/pod/lifecycle';
import { Workloads } from '../sleep/workloads.ts';
import { ownerOf, type Context } from './context.ts';
import { provision } from './provision.ts';

const LONGEST_GRACE_SECONDS = 60;
const LOOK_AGAIN_MS = 300;

/** Hand-written endpoints name pods' addresses, which other tenants' pods will get. The syncer puts them back. */
async function withdrawEndpoints({ host }: Context, labelSelector: string): Promise<void> {
  for (const slice of await host.list(ENDPOINT_SLICES, { labelSelector })) {
    if (originOf(slice)) await host.delete(ENDPOINT_SLICES, slice.metadata);
  }
}

/** Resolves to whether the cluster's pods are all gone, but for finished ones, whose logs stay. On waking, the syncer tells their controllers. */
async function stopPods(context: Context, record: ClusterRecord, workloads: Workloads): Promise<boolean> {
  const labelSelector = ownerSelector(ownerOf(context, record));
  const copies = (await context.host.list(PODS, { labelSelector })).filter(
    (copy) =>
      clusterIdIn(copy.metadata.namespace ?? '') === record.id && (!hasEnded(copy) || copy.metadata.deletionTimestamp),
  );
  const running = copies.filter(
    ({ metadata }) => (metadata.deletionGracePeriodSeconds ?? Infinity) > LONGEST_GRACE_SECONDS,
  );
  if (running.length > 0) await Promise.all([workloads.excuseJobPods(), withdrawEndpoints(context, labelSelector)]);
  for (const { metadata, spec } of running) {
    const gracePeriodSeconds = Math.min(spec.terminationGracePeriodSeconds ?? Infinity, LONGEST_GRACE_SECONDS);
    await context.host.delete(PODS, metadata, { gracePeriodSeconds });
  }
  return copies.length === 0;
}

/** The control plane goes last, so that pods have their DNS and API server while they shut down. */
export async function fallAsleep(context: Context, record: ClusterRecord, order: SleepOrder): Promise<void> {
  const { database, directory, driver } = context;
  if (isAsleep(record)) return;
  const { endpoint } = await provision(context, record);
  // Until then, the syncer would replace the pods that we stop.
  if (record.conditions.SyncerReady?.reason !== 'Stopped') return;
  await using workloads = await Workloads.of(directory, record, endpoint);
  const obstacle = await workloads.obstacleTo(order);
  if (obstacle) return wake(database, record, obstacle);
  if (order.stopWorkloads && !(await stopPods(context, record, workloads)))
    return context.revisit(record.id, LOOK_AGAIN_MS);
  await driver.stop(record.id);
  await setCondition(database, record, 'ControlPlaneReady', { status: false, reason: 'Asleep' });
}
