import { tolerate } from '#libs/kube/kube-error';
import type { Pod } from '#libs/kube/objects';
import { pathOf, PODS } from '#libs/kube/resources';
import { SOLE_NODE } from '#libs/translate/nodeless';
import { hasEnded } from '#libs/translate/pod/lifecycle';
import { tenantStatus } from '#libs/translate/pod/status';
import { nodes } from '../nodes.ts';
import type { PodSync } from './pod-sync.ts';

const FIRST_WITH_GENERATIONS = 34;

// By the cached version of each pod: the call that was made for it, so that none is made twice.
const bound = new WeakSet<Pod>();
const reportedFrom = new WeakMap<Pod, string | undefined>();

/** The pod's own change then brings it back for its status. */
export async function bind({ session, vNodes }: PodSync, pod: Pod, realNode: string): Promise<void> {
  if (bound.has(pod)) return;
  const nodeName = session.scope.nodeView === 'nodeless' ? SOLE_NODE.name : realNode;
  // A pod on an unknown node would be garbage-collected.
  if (!vNodes.get(nodeName)) await session.converge(nodes, nodeName);
  const { name, namespace, uid } = pod.metadata;
  const body = {
    apiVersion: 'v1',
    kind: 'Binding',
    metadata: { name, namespace, uid },
    target: { kind: 'Node', name: nodeName },
  };
  await session.tenant.json('POST', `${pathOf(PODS, pod.metadata)}/binding`, { body }).catch(tolerate(404));
  bound.add(pod);
}

/** `isUpToDate` tells that the copy has all of the pod's changes. Returns the pod as it then is. */
export async function reportStatus(sync: PodSync, pod: Pod, copy: Pod, isUpToDate: boolean): Promise<Pod> {
  const { resourceVersion } = copy.metadata;
  if (reportedFrom.get(pod) === resourceVersion || (hasEnded(pod) && !hasEnded(copy))) return pod;
  const { scope, minor } = sync.session.cluster;
  const hasObservedGeneration = isUpToDate && minor >= FIRST_WITH_GENERATIONS;
  const reported = await sync.writeStatus(
    pod,
    tenantStatus(pod, copy, { clusterId: scope.clusterId, hasObservedGeneration, hideNodes: sync.hideNodes }),
  );
  reportedFrom.set(reported, resourceVersion);
  return reported;
}
