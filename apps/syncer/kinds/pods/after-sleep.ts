import { keyOf, type Pod } from '#libs/kube/objects';
import { PODS } from '#libs/kube/resources';
import { hasEnded, mayHaveRun } from '#libs/translate/pod/lifecycle';
import type { Session } from '../../engine/session.ts';
import { POD_COPIES, TENANT_PODS } from '../../engine/watches.ts';

const JOB_TRACKING = 'batch.kubernetes.io/job-tracking';

/** Whether a pod still shows as running, though sleep has stopped its copy. */
export function wasStoppedBySleep(session: Session, pod: Pod): boolean {
  const { podsStoppedAt } = session.cluster;
  if (!podsStoppedAt || hasEnded(pod) || !mayHaveRun(pod)) return false;
  const copy = session.copies(POD_COPIES).of(keyOf(pod.metadata));
  const isOlder = Date.parse(pod.metadata.creationTimestamp ?? '') <= podsStoppedAt.getTime();
  return isOlder && (!copy || Boolean(copy.metadata.deletionTimestamp));
}

/** As when a Job is suspended: without this finalizer the pod's end is not counted, and the Job starts it again. */
export async function excuseFromJob(session: Session, pod: Pod): Promise<Pod> {
  const { uid, finalizers, deletionTimestamp } = pod.metadata;
  if (deletionTimestamp || !finalizers?.includes(JOB_TRACKING) || !wasStoppedBySleep(session, pod)) return pod;
  const patch = { metadata: { uid, '$deleteFromPrimitiveList/finalizers': [JOB_TRACKING] } };
  return session
    .watch(TENANT_PODS)
    .remember(await session.tenant.patch(PODS, pod.metadata, patch, { type: 'strategic' }));
}
