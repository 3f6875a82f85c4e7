import type { PageQuery } from '#libs/contract/common';
import type { ObservedState } from '#libs/domain/cluster';
import type { Conditions, Readiness } from '#libs/domain/conditions';
import type { OperationRecord } from '#libs/domain/operation';
import type { ClusterKeys } from '#libs/pki/cluster-keys';
import type { Prisma } from '../../generated/client.ts';
import { nowIn, type Connection } from '../../postgres/connection.ts';
import { storable } from '../../postgres/storable.ts';
import { conditionFrom, LONGEST_MESSAGE, RELAUNCH, resync, WAKE } from './changes.ts';
import { lockRow } from './read.ts';

/** What a step has done to its cluster. It is recorded together with the step's end, or not at all. */
export interface ClusterChange extends Partial<
  Pick<ObservedState, 'versionName' | 'release' | 'source' | 'addOns' | 'podsStoppedAt'>
> {
  keys?: ClusterKeys;
  /** Which clients of the cluster must start again. */
  restart?: 'all' | 'syncer';
  /** Its control plane is stopped, for this reason. */
  stopped?: Readiness<'ControlPlaneReady'>;
  /** It stays awake after all, for this reason. */
  sleepObstacle?: string;
}

export type OperationChange = Partial<
  Pick<OperationRecord, 'state' | 'step' | 'attempts' | 'retryAt' | 'message' | 'progress' | 'safetySnapshotId'>
>;

export class Operations {
  constructor(private readonly db: Connection) {}

  /** Newest first, with one more than the limit. */
  async page(clusterId: string, { limit, after }: PageQuery): Promise<(OperationRecord & { number: bigint })[]> {
    const rows = await this.db.prisma.operation.findMany({
      where: { clusterId, number: after ? { lt: BigInt(after) } : undefined },
      orderBy: { number: 'desc' },
      take: limit + 1,
    });
    return rows as (OperationRecord & { number: bigint })[];
  }

  /**
   * Records what a step has come to. Resolves to false, and changes nothing, unless the operation is still running and
   * at that step: it may have been cancelled, or another manager may have gone on with it.
   */
  saveProgress(
    { id, clusterId, step }: OperationRecord,
    change: OperationChange,
    cluster?: ClusterChange,
  ): Promise<boolean> {
    const now = nowIn(this.db);
    const message = change.message && storable(change.message, LONGEST_MESSAGE * 2);
    const failure = change.progress?.failure && storable(change.progress.failure, LONGEST_MESSAGE);
    const progress = change.progress && { ...change.progress, failure };
    const endedAt = change.state && change.state !== 'Running' ? now : undefined;
    return this.db.atomically(async (prisma) => {
      await lockRow(prisma, clusterId);
      const { count } = await prisma.operation.updateMany({
        where: { id, step, state: 'Running' },
        data: { ...change, message, progress, endedAt },
      });
      if (count === 0 || !cluster) return count > 0;
      const where = { id: clusterId };
      const { conditions } = await prisma.cluster.findUniqueOrThrow({ where, select: { conditions: true } });
      await prisma.cluster.updateMany({ where, data: this.columnsFor(clusterId, cluster, conditions as Conditions) });
      return true;
    });
  }

  private columnsFor(
    id: string,
    { keys, restart, stopped, sleepObstacle, ...columns }: ClusterChange,
    conditions: Conditions,
  ): Prisma.ClusterUncheckedUpdateInput {
    return {
      ...columns,
      keys: keys && this.db.cipher.encrypt(id, keys),
      ...(restart === 'all' && RELAUNCH),
      ...(restart === 'syncer' && resync(conditions)),
      ...(stopped && {
        conditions: { ...conditions, ControlPlaneReady: conditionFrom(stopped, undefined, nowIn(this.db)) },
      }),
      ...(sleepObstacle && { ...WAKE, sleepObstacle }),
    };
  }
}
