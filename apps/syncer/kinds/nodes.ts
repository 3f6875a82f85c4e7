import { equivalent } from '#libs/domain/compare';
import type { Node, Pod } from '#libs/kube/objects';
import { NODES, PODS } from '#libs/kube/resources';
import type { Indexer } from '#libs/kube/store';
import { isMirrored } from '#libs/translate/classes';
import { clusterOf, originKey } from '#libs/translate/metadata';
import { editsOf, virtualNode } from '#libs/translate/node';
import { isDaemon } from '#libs/translate/pod/lifecycle';
import type { Kind } from '../engine/kind.ts';
import { POD_COPIES, TENANT_PODS, VIRTUAL_NODES } from '../engine/watches.ts';
import { nodeViewOf, type NodeView } from './node-view.ts';

// Long enough for a pod to be replaced without its node's DaemonSet pods being restarted.
const UNUSED_FOR_MS = 20_000;

const byNode: Indexer<Pod> = ({ spec }) => (spec.nodeName ? [spec.nodeName] : []);
const byClusterAndNode: Indexer<Pod> = (copy) => byNode(copy).map((node) => `${clusterOf(copy)}/${node}`);

/** A vNode for each real node that runs the tenant's pods, or what else its view says. */
export const nodes: Kind = {
  name: 'nodes',
  start(session, enqueue) {
    const vNodes = session.watch(VIRTUAL_NODES);
    const pods = session.watch(TENANT_PODS);
    const copies = session.copies(POD_COPIES);
    const view: NodeView = nodeViewOf(session, (name) => (vNodes.get(name) ?? view.isPinned(name)) && enqueue(name));
    const unusedSince = new Map<string, number>();
    // An older API server drops the fields that it does not know, and must not be sent them for ever.
    const writtenFrom = new WeakMap<Node, Node>();
    vNodes.onChange(({ metadata }) => enqueue(metadata.name));
    const onPodChange = ({ spec: { nodeName } }: Pod, { current }: { current?: Pod }): void => {
      if (nodeName && (!current || unusedSince.has(nodeName))) enqueue(nodeName, 'background');
    };
    pods.onChange(onPodChange);
    copies.onChange(onPodChange);

    // A DaemonSet has a pod wherever there is a vNode, so its pods are no reason to have one.
    function isUsed(name: string, vNode: Node | undefined): boolean {
      const needsNode = (key: string | undefined): boolean => {
        const pod = pods.get(key ?? '');
        return pod !== undefined && !isDaemon(pod);
      };
      if (vNode && (editsOf(vNode) || pods.keysBy(byNode, name).values().some(needsNode))) return true;
      const copied = copies.reflector.keysBy(byClusterAndNode, `${session.scope.clusterId}/${name}`).values();
      return copied.flatMap((key) => [copies.reflector.get(key)]).some((copy) => copy && needsNode(originKey(copy)));
    }

    async function mirror(node: Node, vNode: Node | undefined): Promise<void> {
      if (vNode && writtenFrom.get(vNode) === node) return;
      const wanted = virtualNode(node, vNode);
      let written = vNode ?? (await session.tenant.create(NODES, wanted));
      if (vNode && !equivalent([vNode.metadata, vNode.spec], [wanted.metadata, wanted.spec])) {
        written = await session.tenant.replace(NODES, wanted);
      }
      if (vNode && !equivalent(vNode.status, wanted.status)) {
        written = await session.tenant.replace(NODES, { ...written, status: wanted.status }, 'status');
      }
      writtenFrom.set(vNodes.remember(written), node);
    }

    function hasBeenUnusedLongEnough(name: string): boolean {
      const afterMs = unusedSince.getOrInsert(name, Date.now()) + UNUSED_FOR_MS - Date.now();
      if (afterMs > 0) enqueue(name, { afterMs });
      return afterMs <= 0;
    }

    async function reconcile(name: string): Promise<void> {
      const node = view.get(name);
      const vNode = vNodes.get(name);
      const used = view.isPinned(name) || isUsed(name, vNode);
      if (used || !vNode) unusedSince.delete(name);
      if (node && used) return mirror(node, vNode);
      if (!vNode || !isMirrored(vNode)) return;
      if (node && !hasBeenUnusedLongEnough(name)) return mirror(node, vNode);
      if (!node && session.scope.nodeView !== 'nodeless' && (await session.host.get(NODES, { name }))) return;
      await session.tenant.delete(NODES, vNode.metadata);
      // Pods of a real node that is gone are left to the garbage collectors, which give it a minute to come back.
      const daemons = node ? pods.by(byNode, name).filter(isDaemon) : [];
      for (const { metadata } of daemons) await session.tenant.delete(PODS, metadata);
    }

    return { keys: () => [...view.pinned(), ...vNodes.keys(), ...copies.all().flatMap(byNode)], reconcile };
  },
};
