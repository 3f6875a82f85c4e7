import type { Pod } from '#libs/kube/objects';
import type { Indexer } from '#libs/kube/store';
import { clusterOf } from '#libs/translate/metadata';
import { conditionOf } from '#libs/translate/pod/lifecycle';
import type { Enqueue } from '../../engine/kind.ts';
import type { Session } from '../../engine/session.ts';
import { POD_COPIES } from '../../engine/watches.ts';

const MOST_AWAITING = 16;

/** A pod that the scheduler has found no place for has had its turn. */
const byAwaitingCluster: Indexer<Pod> = (copy) =>
  copy.spec.nodeName || conditionOf(copy, 'PodScheduled') ? [] : [clusterOf(copy)];

/** The super cluster's scheduler serves pods in order, so a tenant's burst waits here, and not in front of everyone. */
export class SchedulerShare {
  private readonly held = new Set<string>();

  constructor(
    private readonly session: Session,
    private readonly enqueue: Enqueue,
  ) {}

  /** If not, the pod is queued again when it is its turn. */
  admits(key: string): boolean {
    const hasRoom = this.hasRoom();
    if (hasRoom) this.held.delete(key);
    else this.held.add(key);
    return hasRoom;
  }

  /** To be called after each pod's turn, since that pod may have made room, or not have used it. */
  releaseNext(): void {
    const [next] = this.held;
    if (next === undefined || !this.hasRoom()) return;
    this.held.delete(next);
    this.enqueue(next);
  }

  private hasRoom(): boolean {
    const { reflector } = this.session.copies(POD_COPIES);
    return reflector.keysBy(byAwaitingCluster, this.session.scope.clusterId).size < MOST_AWAITING;
  }
}
