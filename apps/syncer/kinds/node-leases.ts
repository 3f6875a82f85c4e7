import { LEASES } from '#libs/kube/resources';
import { isMirrored } from '#libs/translate/classes';
import type { Kind } from '../engine/kind.ts';
import { VIRTUAL_NODES } from '../engine/watches.ts';

const RENEW_EVERY_MS = 20_000;

/** The heartbeat of each vNode, for as long as its real node is Ready. */
export const nodeLeases: Kind = {
  name: 'node-leases',
  start(session, enqueue) {
    const vNodes = session.watch(VIRTUAL_NODES);
    vNodes.onChange(({ metadata }, { previous }) => previous ?? enqueue(metadata.name, 'background'));

    async function reconcile(name: string): Promise<void> {
      const vNode = vNodes.get(name);
      if (!vNode || !isMirrored(vNode)) return;
      enqueue(name, { afterMs: RENEW_EVERY_MS });
      if (!vNode.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True')) return;
      const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name, uid: vNode.metadata.uid ?? '' }];
      await session.tenant.apply(LEASES, {
        metadata: { name, namespace: 'kube-node-lease', ownerReferences },
        spec: {
          holderIdentity: name,
          leaseDurationSeconds: 60,
          renewTime: Temporal.Now.instant().toString({ smallestUnit: 'microsecond' }),
        },
      });
    }

    return { keys: () => vNodes.keys(), reconcile };
  },
};
