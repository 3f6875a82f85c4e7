import { isDeepStrictEqual } from 'node:util';
import { networkAround, PRIVATE_RANGES } from '#libs/domain/addresses';
import type { Policy } from '#libs/domain/policy';
import type { Node, Pod } from '#libs/kube/objects';
import type { Reflector } from '#libs/kube/reflector';
import { rangesOfNode } from '#libs/translate/node';
import type { SuperCluster } from '../engine/super-cluster.ts';
import { POD_COPIES, REAL_NODES } from '../engine/watches.ts';
import { podAddresses } from './pod-addresses.ts';

/**
 * The addresses that pods send from: their own, or their node's. Where neither the policy nor the nodes give the pods'
 * range, it is the network around each address that a pod has had.
 */
export class PodRanges {
  private readonly nodes: Reflector<Node>;
  private readonly seen = new Set<string>();
  private listener = (): Promise<void> => Promise.resolve();
  private firstPod: Promise<void> | undefined;

  constructor(
    host: SuperCluster,
    private readonly policy: Policy,
  ) {
    this.nodes = host.watch(REAL_NODES);
    this.nodes.onChange(
      (_node, { current, previous }) =>
        isDeepStrictEqual(rangesOfNode(current), rangesOfNode(previous)) || void this.listener(),
    );
    const pods = host.copies(POD_COPIES).reflector;
    void this.nodes.synced.then(() => {
      pods.values().forEach((pod) => this.learnFrom(pod));
      pods.onChange((pod) => this.learnFrom(pod));
    });
  }

  get all(): string[] {
    // A pod's status shows its address only after it has started, and may have asked.
    const guessed = this.seen.size === 0 && this.firstPod ? PRIVATE_RANGES : this.seen;
    return [...this.policy.podCidrs, ...this.nodes.values().flatMap(rangesOfNode), ...guessed];
  }

  /** `listener` resolves once it goes by the new ranges. */
  onChange(listener: () => Promise<void>): void {
    this.listener = listener;
  }

  /** To be awaited before a pod is made. */
  async expectPod(): Promise<void> {
    if (
      this.seen.size > 0 ||
      this.policy.podCidrs.length > 0 ||
      this.nodes.values().every((node) => node.spec?.podCIDRs)
    )
      return;
    await (this.firstPod ??= Promise.resolve().then(this.listener));
  }

  private learnFrom(pod: Pod): void {
    if (this.policy.podCidrs.length > 0 || this.nodes.get(pod.spec.nodeName ?? '')?.spec?.podCIDRs) return;
    const before = this.seen.size;
    for (const address of podAddresses(pod)) this.seen.add(networkAround(address));
    if (this.seen.size > before) void this.listener();
  }
}
