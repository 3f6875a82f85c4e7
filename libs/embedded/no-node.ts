import type { KubeClient } from '#libs/kube/client';
import { startController } from '#libs/kube/controller';
import { keyOf } from '#libs/kube/objects';
import { Reflector } from '#libs/kube/reflector';
import { PODS } from '#libs/kube/resources';
import { REPEAT_WARNING_MS, writeWarning } from '#libs/kube/warning';

export const NO_NODE =
  'The embedded super cluster has no node, because vcm is not running as root, so pods stay Pending. ' +
  'Start vcm as root, or give it a cluster that has nodes with --super-kubeconfig.';

/** Tells each pod that the scheduler has given up on why there is no node. */
export function explainMissingNode(client: KubeClient): AsyncDisposable {
  return startController({
    objects: new Reflector(client, PODS, { fieldSelector: 'spec.nodeName=' }),
    async reconcile(pod, lane) {
      if (!pod.status?.conditions?.some(({ message }) => message?.includes('no nodes available'))) return;
      await writeWarning(client, PODS, pod, { component: 'vcm', reason: 'NoNode', message: NO_NODE });
      lane.addAfter(keyOf(pod.metadata), REPEAT_WARNING_MS);
    },
    onError: () => undefined,
  });
}
