import { wantedReleaseOf, type ClusterRecord, type ClusterSettings, type SleepOrder } from '#libs/domain/cluster';
import { equivalent } from '#libs/domain/compare';
import { requireAccepted, stateOf, type Request } from '#libs/domain/lifecycle';
import { mayBeHalfLoaded } from '#libs/domain/operation';
import { RequestRefused } from '#libs/domain/refusal';
import { isSameRelease, type Release } from '#libs/domain/release';
import { newId } from '#libs/domain/tokens';
import { Prisma } from '../../generated/client.ts';
import { nowIn, type Connection, type Queries } from '../../postgres/connection.ts';
import { holdSnapshot } from '../snapshots.ts';
import { holdVersion } from '../versions.ts';
import {
  beginOperation,
  cancelOperations,
  newSnapshot,
  otherThanSnapshots,
  RELAUNCH,
  WAKE,
  type NewOperation,
} from './changes.ts';
import { lockRow, readCluster } from './read.ts';

type Change = Prisma.ClusterUncheckedUpdateInput;

export interface Requester {
  /** Who asks, as the list of operations shows it. */
  by: string;
  /** Sees the cluster as it is while nobody else can change it, and throws to call the request off. */
  check?: (record: ClusterRecord) => void;
}

const asksForMore = (order: SleepOrder, than: SleepOrder): boolean =>
  (order.force && !than.force) || (order.stopWorkloads && !than.stopWorkloads);

/**
 * Writes what is wanted of a cluster. Each method is one request of the lifecycle's table, which it asks while it holds
 * the row's lock. Each resolves to the cluster as it then is, or throws RequestRefused.
 */
export class ClusterRequests {
  constructor(private readonly db: Connection) {}

  /** A `target` that the cluster neither runs nor is going to makes this an upgrade too. */
  requestUpdate(
    id: string,
    requester: Requester,
    decide: (record: ClusterRecord) => Partial<ClusterSettings>,
    target?: Release,
  ): Promise<ClusterRecord> {
    return this.request(id, 'update', requester, async (record, prisma) => {
      const settings = decide(record);
      const { snapshotPolicy, ...others } = settings;
      const isNew = (field: 'sleepPolicy' | 'snapshotPolicy'): boolean =>
        settings[field] !== undefined && !equivalent(settings[field], record[field]);
      const change: Change = {
        ...others,
        ...(isNew('sleepPolicy') && { scheduleCheckedAt: nowIn(this.db), sleepObstacle: null }),
        ...(isNew('snapshotPolicy') && {
          snapshotPolicy: snapshotPolicy ?? Prisma.DbNull,
          snapshotCheckedAt: nowIn(this.db),
        }),
      };
      if (!target || isSameRelease(wantedReleaseOf(record), target)) return change;
      requireAccepted(record, 'upgrade');
      await holdVersion(prisma, target.versionName);
      const upgrade = { kind: 'upgrade', requestedBy: requester.by, input: { target } } as const;
      return { ...change, ...(await this.beginExclusive(prisma, record, upgrade)) };
    });
  }

  requestRestore(id: string, requester: Requester, snapshotId: string, discardData: boolean): Promise<ClusterRecord> {
    return this.request(id, 'restore', requester, async (record, prisma) => {
      await holdSnapshot(prisma, snapshotId);
      const { lastOperation: last } = record;
      const leftBehind = ['Stuck', 'Failed'].includes(stateOf(record)) &&
        last &&
        mayBeHalfLoaded(last) && { progress: { isHalfLoaded: true }, safetySnapshotId: last.safetySnapshotId };
      const restore = { kind: 'restore', requestedBy: requester.by, snapshotId, input: { discardData } } as const;
      return { ...(await this.beginExclusive(prisma, record, { ...restore, ...leftBehind })), ...RELAUNCH };
    });
  }

  requestRotation(id: string, requester: Requester, overlapSeconds: number): Promise<ClusterRecord> {
    return this.request(id, 'rotate', requester, (record, prisma) =>
      this.beginExclusive(prisma, record, { kind: 'rotate', requestedBy: requester.by, input: { overlapSeconds } }),
    );
  }

  /** Resolves to the id of the snapshot, which is also that of its operation. */
  async requestSnapshot(id: string, requester: Requester, reason: 'manual' | 'schedule'): Promise<string> {
    const [snapshotId, now] = [newId(), nowIn(this.db)];
    await this.request(id, 'snapshot', requester, async (record, prisma) => {
      await prisma.snapshot.createMany({ data: newSnapshot(record, snapshotId, reason, now) });
      await beginOperation(prisma, id, { id: snapshotId, kind: 'snapshot', requestedBy: requester.by }, now);
      return reason === 'schedule' ? { snapshotCheckedAt: now } : undefined;
    });
    return snapshotId;
  }

  /** An order that is being carried out gives way only to one that asks for more. */
  requestSleep(id: string, requester: Requester, order: SleepOrder): Promise<ClusterRecord> {
    return this.request(id, 'sleep', requester, async (record, prisma) => {
      if (record.sleep && (stateOf(record) === 'Asleep' || !asksForMore(order, record.sleep))) return undefined;
      const now = nowIn(this.db);
      await cancelOperations(prisma, otherThanSnapshots(record), 'Another order to sleep took its place.', now);
      await beginOperation(prisma, id, { kind: 'sleep', requestedBy: requester.by }, now);
      return { sleep: order, sleepObstacle: null };
    });
  }

  requestWake(id: string): Promise<ClusterRecord> {
    return this.request(id, 'wake', {}, async (record, prisma) => {
      if (!record.sleep) return undefined;
      await cancelOperations(prisma, otherThanSnapshots(record), 'The cluster was woken.', nowIn(this.db));
      return WAKE;
    });
  }

  /** Also ends its kubeconfigs. */
  requestDeletion(id: string, requester: Pick<Requester, 'check'>): Promise<ClusterRecord> {
    return this.request(
      id,
      'delete',
      requester,
      async ({ name, deletedAt, deletionProtection, operations }, prisma) => {
        if (deletedAt) return undefined;
        if (deletionProtection)
          throw new RequestRefused(
            `The cluster "${name}" is protected. Set its deletionProtection to false first, as "vcm protect --off" does.`,
          );
        await cancelOperations(prisma, operations, 'The cluster is being deleted.', nowIn(this.db));
        await prisma.credential.deleteMany({ where: { clusterId: id } });
        return { deletedAt: nowIn(this.db) };
      },
    );
  }

  /** The tenant's clusters that were made from any other namespace are left to REST, and lose those kubeconfigs. */
  async disownOutside(tenantId: string, namespaces: string[]): Promise<void> {
    const where = { tenantId, owner: { not: null, notIn: namespaces } };
    await this.db.atomically(async ({ cluster, credential }) => {
      const clusterId = {
        in: (await cluster.updateManyAndReturn({ where, data: { owner: null } })).map(({ id }) => id),
      };
      await credential.deleteMany({ where: { clusterId, username: { startsWith: 'vcm:virtualcluster:' } } });
    });
  }

  /** It wakes a cluster that sleeps, and takes the place of an operation that is stuck. */
  private async beginExclusive(prisma: Queries, record: ClusterRecord, operation: NewOperation): Promise<Change> {
    const now = nowIn(this.db);
    await cancelOperations(prisma, otherThanSnapshots(record), `A later ${operation.kind} took its place.`, now);
    await beginOperation(prisma, record.id, operation, now);
    return record.sleep ? WAKE : {};
  }

  private request(
    id: string,
    request: Request,
    { check }: Pick<Requester, 'check'>,
    carryOut: (record: ClusterRecord, prisma: Queries) => Promise<Change | undefined>,
  ): Promise<ClusterRecord> {
    return this.db.atomically(async (prisma) => {
      await lockRow(prisma, id);
      const record = await readCluster(prisma, id);
      if (!record) throw new RequestRefused('The cluster has been deleted.', true);
      check?.(record);
      requireAccepted(record, request);
      const data = await carryOut(record, prisma);
      if (!data) return record;
      await prisma.cluster.updateMany({ where: { id }, data });
      return (await readCluster(prisma, id)) ?? record;
    });
  }
}
