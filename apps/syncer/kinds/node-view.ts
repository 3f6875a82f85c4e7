import { lowestOf } from '#libs/contract/budgets';
import { selectsNodes } from '#libs/contract/placement';
import { budgetOf, quotaOf } from '#libs/domain/budget';
import { equivalent } from '#libs/domain/compare';
import { type Node, timestamp } from '#libs/kube/objects';
import type { Indexer } from '#libs/kube/store';
import { ARCHITECTURE_LABEL, SOLE_NODE, soleNode, withoutNodes } from '#libs/translate/nodeless';
import { tolerates } from '#libs/translate/pod/tolerations';
import { selects } from '#libs/translate/selectors';
import type { Session } from '../engine/session.ts';
import { REAL_NODES } from '../engine/watches.ts';

/** The nodes that a virtual cluster may see. */
export interface NodeView {
  /** The same object for as long as it has not changed. */
  get: (name: string) => Node | undefined;
  /** Whether it is shown even without a pod. */
  isPinned: (name: string) => boolean;
  pinned: () => string[];
}

function realView(session: Session, onChange: (name: string) => void): NodeView {
  const { nodeView, placement: { nodeSelector = {}, tolerations = [] } = {} } = session.scope;
  const real = session.shared(REAL_NODES, ({ metadata }) => onChange(metadata.name));
  const isPool = nodeView === 'dedicated' && selectsNodes({ nodeSelector });
  const isPinned = (name: string): boolean =>
    isPool && selects({ matchLabels: nodeSelector }, real.get(name)?.metadata.labels);
  const shown = new WeakMap<Node, Node>();
  return {
    get(name) {
      const node = real.get(name);
      if (!node || tolerations.length === 0) return node;
      // The tenant's DaemonSets would stay off a node for a taint that all of its pods are going to tolerate.
      const taints = node.spec?.taints?.filter((taint) => !tolerations.some((each) => tolerates(each, taint)));
      return shown.getOrInsert(node, { ...node, spec: { ...node.spec, taints } });
    },
    isPinned,
    pinned: () => real.keys().filter(isPinned).toArray(),
  };
}

function nodelessView(session: Session, onChange: (name: string) => void): NodeView {
  const {
    syncer: { directory },
    scope,
    signal,
  } = session;
  let node: Node | undefined;
  const architectureOf = (each: Node | undefined): string | undefined => each?.metadata.labels?.[ARCHITECTURE_LABEL];
  const real = session.shared(REAL_NODES, (_node, { current, previous }) => {
    if (architectureOf(current) !== architectureOf(previous) && update()) onChange(SOLE_NODE.name);
  });
  function update(): boolean {
    const record = directory.get(scope.clusterId);
    if (!record?.tenant) return false;
    const limits = lowestOf(budgetOf(record.tenant), quotaOf(record));
    const [architecture] = real
      .values()
      .flatMap((each) => [architectureOf(each) ?? []].flat())
      .toArray()
      .sort();
    const wanted = soleNode(limits, record.release, timestamp(record.createdAt), architecture);
    if (equivalent(node, wanted)) return false;
    node = wanted;
    return true;
  }
  update();
  signal.addEventListener(
    'abort',
    directory.onChange((id) => id === scope.clusterId && update() && onChange(SOLE_NODE.name)),
  );
  const isPinned = (name: string): boolean => name === SOLE_NODE.name;
  return { get: (name) => (isPinned(name) ? node : undefined), isPinned, pinned: () => [SOLE_NODE.name] };
}

export const nodeViewOf = (session: Session, onChange: (name: string) => void): NodeView =>
  (session.scope.nodeView === 'nodeless' ? nodelessView : realView)(session, onChange);

const byNameAndAddress: Indexer<Node> = ({ metadata, status }) => [
  metadata.name,
  ...(status?.addresses ?? []).map(({ address }) => address),
];

/** For a nodeless cluster: takes real nodes out of a message. */
export function nodeHider(session: Session): ((message: string) => string) | undefined {
  if (session.scope.nodeView !== 'nodeless') return undefined;
  // Messages about a node outlive it.
  const removed = new Set<string>();
  const real = session.shared(REAL_NODES, (node, { current }) => {
    if (!current) for (const word of byNameAndAddress(node)) removed.add(word);
  });
  return (message) =>
    withoutNodes(message, (word) => removed.has(word) || real.keysBy(byNameAndAddress, word).size > 0);
}
