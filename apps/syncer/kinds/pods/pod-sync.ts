import { equivalent } from '#libs/domain/compare';
import { superNamespace } from '#libs/domain/names';
import { keyOf, type LimitRange, type Node, type Pod, type PodStatus } from '#libs/kube/objects';
import type { Reflector } from '#libs/kube/reflector';
import { byNamespace, type Indexer } from '#libs/kube/store';
import { originUid } from '#libs/translate/metadata';
import { editsOf } from '#libs/translate/node';
import { translatePod } from '#libs/translate/pod/translate';
import { withinBudget } from '../../budget/within-budget.ts';
import type { Copies } from '../../engine/copies.ts';
import type { Enqueue } from '../../engine/kind.ts';
import type { Session } from '../../engine/session.ts';
import { NETWORK_POLICIES, POD_COPIES, REAL_LIMIT_RANGES, TENANT_PODS, VIRTUAL_NODES } from '../../engine/watches.ts';
import { PRIORITY, RUNTIME } from '../classes.ts';
import { nodeHider } from '../node-view.ts';
import { SchedulerShare } from './scheduler-share.ts';

const byEdits: Indexer<Node> = (vNode) => (editsOf(vNode) ? ['edited'] : []);

/** The caches that the steps of a pod's life read, and the things that most of them do. */
export class PodSync {
  readonly pods: Reflector<Pod>;
  readonly copies: Copies<Pod>;
  readonly vNodes: Reflector<Node>;
  readonly limitRanges: Reflector<LimitRange>;
  readonly schedulerShare: SchedulerShare;
  readonly hideNodes: ((message: string) => string) | undefined;
  readonly translate: (pod: Pod) => Pod;

  constructor(
    readonly session: Session,
    private readonly enqueue: Enqueue,
  ) {
    this.pods = session.watch(TENANT_PODS);
    this.copies = session.copies(POD_COPIES);
    this.vNodes = session.watch(VIRTUAL_NODES);
    this.limitRanges = session.shared(REAL_LIMIT_RANGES);
    this.schedulerShare = new SchedulerShare(session, enqueue);
    this.hideNodes = nodeHider(session);
    const priorities = session.shared(PRIORITY.offered);
    const runtimes = session.shared(RUNTIME.offered);
    const tenantRuntimes = session.watch(RUNTIME.all);
    const policies = session.watch(NETWORK_POLICIES);
    this.translate = (pod) =>
      translatePod(pod, {
        ...session.scope,
        dnsIp: session.cluster.network.dnsIp,
        helperImage: session.syncer.helperImage,
        offeredPriorityClasses: [...priorities.keys()],
        offeredRuntimeClasses: [...runtimes.values()],
        runtimeHandler: (name) => tenantRuntimes.get(name)?.handler,
        editedNodes: this.vNodes.by(byEdits, 'edited'),
        networkPolicies: policies.by(byNamespace, pod.metadata.namespace ?? ''),
        mustAskRegistry: (repository) =>
          session.syncer.privateImages?.mustAskRegistry(session.scope.clusterId, repository) ?? false,
        isNameTaken: (name) => this.isNameTaken(pod, name),
      });
  }

  /** Returns the pod as it then is. */
  async writeStatus(pod: Pod, status: PodStatus): Promise<Pod> {
    if (equivalent(pod.status, status)) return pod;
    return this.pods.remember(await this.session.tenant.replace(this.pods.resource, { ...pod, status }, 'status'));
  }

  withinBudget<Result>(pod: Pod, wanted: Pod, current: Pod | undefined, write: () => Promise<Result>): Promise<Result> {
    const retry = (): void => this.enqueue(keyOf(pod.metadata));
    return withinBudget(this.session, POD_COPIES, { wanted, current, retry }, write);
  }

  private isNameTaken({ metadata: { namespace = '', uid } }: Pod, name: string): boolean {
    const holder = this.copies.reflector.get(
      keyOf({ namespace: superNamespace(this.session.scope.clusterId, namespace), name }),
    );
    return holder !== undefined && originUid(holder) !== uid;
  }
}
