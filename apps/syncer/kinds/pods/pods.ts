import { equivalent } from '#libs/domain/compare';
import { keyOf, type Pod } from '#libs/kube/objects';
import { PODS } from '#libs/kube/resources';
import { byNamespace } from '#libs/kube/store';
import { originKey, originUid } from '#libs/translate/metadata';
import { editsOf } from '#libs/translate/node';
import { hasEnded, hasOwnScheduler, mayHaveRun } from '#libs/translate/pod/lifecycle';
import type { Kind } from '../../engine/kind.ts';
import { deleteOrphan } from '../../engine/orphans.ts';
import { reportingRefusal } from '../../engine/refusals.ts';
import { NETWORK_POLICIES } from '../../engine/watches.ts';
import { excuseFromJob } from './after-sleep.ts';
import { createCopy } from './create.ts';
import { endPod, shareDeletion } from './deletion.ts';
import { PodSync } from './pod-sync.ts';
import { bind, reportStatus } from './report.ts';
import { updateCopy } from './update.ts';

async function withoutCopy(sync: PodSync, pod: Pod, last: Pod | undefined): Promise<void> {
  if (pod.metadata.deletionTimestamp || hasEnded(pod) || mayHaveRun(pod) || last?.spec.nodeName)
    return endPod(sync, pod, last);
  // A scheduler of the tenant's own chooses among its vNodes first.
  if (hasOwnScheduler(pod) && !pod.spec.nodeName) return;
  if (sync.schedulerShare.admits(keyOf(pod.metadata))) await createCopy(sync, pod);
}

async function withCopy(sync: PodSync, pod: Pod, copy: Pod): Promise<void> {
  const { nodeName } = copy.spec;
  if (nodeName && !pod.spec.nodeName && !pod.metadata.deletionTimestamp) return bind(sync, pod, nodeName);
  // A refusal in either direction must not hold up the other, nor a deletion.
  const errors: unknown[] = [];
  const noted =
    <T>(fallback: T) =>
    (error: unknown): T => {
      errors.push(error);
      return fallback;
    };
  const updated = hasEnded(copy)
    ? copy
    : await updateCopy(sync, pod, copy)
        .catch(reportingRefusal(sync.session, PODS, pod))
        .catch(noted(copy));
  if (!updated) return;
  await reportStatus(sync, pod, updated, errors.length === 0).catch(noted(pod));
  await shareDeletion(sync, pod, updated);
  if (errors.length > 0) throw errors[0];
}

export const pods: Kind = {
  name: 'pods',
  start(session, enqueue) {
    const sync = new PodSync(session, enqueue);
    // A copy's final status comes with its removal.
    const removed = new Map<string, Pod>();
    sync.pods.onChange(({ metadata }) => enqueue(keyOf(metadata)));
    sync.copies.onChange((copy, { current }) => {
      const key = originKey(copy);
      if (!key) return;
      if (current) removed.delete(key);
      else removed.set(key, copy);
      enqueue(key);
    });
    sync.vNodes.onChange((_vNode, { current, previous }) => {
      if (equivalent(editsOf(current), editsOf(previous))) return;
      for (const { metadata, spec } of sync.pods.values()) if (!spec.nodeName) enqueue(keyOf(metadata));
    });
    session.watch(NETWORK_POLICIES).onChange(({ metadata }) => {
      for (const key of sync.pods.keysBy(byNamespace, metadata.namespace ?? '')) enqueue(key);
    });

    async function reconcile(key: string): Promise<void> {
      const cached = sync.pods.get(key);
      const pod = cached && (await excuseFromJob(session, cached));
      const copy = sync.copies.of(key);
      const last = removed.get(key);
      const isPods = (each: Pod): boolean => originUid(each) === pod?.metadata.uid;
      if (last && !isPods(last)) removed.delete(key);
      if (copy && !isPods(copy)) await deleteOrphan(session, sync.copies.reflector, copy, { gracePeriodSeconds: 0 });
      else if (pod && copy) await withCopy(sync, pod, copy);
      else if (pod) await withoutCopy(sync, pod, last && isPods(last) ? last : undefined);
    }

    return {
      keys: () => [...sync.pods.keys(), ...sync.copies.originKeys()],
      reconcile: (key) => reconcile(key).finally(() => sync.schedulerShare.releaseNext()),
    };
  },
};
