import { Injectable } from '@nestjs/common';
import type { UpdateCluster } from '#libs/contract/clusters';
import type { RotateRequest } from '#libs/contract/operations';
import type { RestoreRequest } from '#libs/contract/snapshots';
import { asRecord, WITH_NAMES, type ClusterRecord } from '#libs/domain/cluster';
import { Database } from '#libs/db/database';
import { orderDeletion } from '#libs/db/delete-cluster';
import { Prisma } from '#libs/db/generated/client';
import { isSameRelease, releaseOf } from '#libs/db/new-cluster';
import { AFRESH, newOperation, runningOperation, type OperationRecord, type Release } from '#libs/domain/operation';
import { originIn } from '#libs/db/snapshots';
import { equivalent } from '#libs/domain/compare';
import type { Precondition } from '../http/preconditions.ts';
import { Problem } from '../http/problem.ts';
import { SnapshotsService } from '../snapshots/snapshots.service.ts';
import { ClustersService } from './clusters.service.ts';
import { expiryIn } from './creation.service.ts';
import {
  clusterEtag,
  requireAlive,
  requireIdle,
  requireOwnership,
  requireRightTo,
  requireUpgradePath,
  type Actor,
} from './rules.ts';
import { VersionsService } from '../versions/versions.service.ts';

type Change = Prisma.ClusterUncheckedUpdateInput;
export type Replacement = Omit<UpdateCluster, 'sleepPolicy' | 'version'> & {
  sleepPolicy?: Partial<UpdateCluster['sleepPolicy']>;
  applied?: string[];
};

/** An operation wakes a cluster that sleeps. */
const beginning = (record: ClusterRecord, operation: OperationRecord): Change => ({
  operation,
  ...(record.sleep && { sleep: Prisma.DbNull, ...AFRESH }),
});

function upgradeTo(record: ClusterRecord, target: Release | undefined): Change {
  if (!target || isSameRelease(runningOperation(record)?.target ?? record, target)) return {};
  requireIdle(record);
  requireUpgradePath(record, target);
  return beginning(record, newOperation('upgrade', 'Snapshot', { target }));
}

/** Records what is wanted of clusters that exist. The reconciler makes it so. */
@Injectable()
export class ChangesService {
  constructor(
    private readonly database: Database,
    private readonly clusters: ClustersService,

    private readonly versions: VersionsService,
    private readonly snapshots: SnapshotsService,
  ) {}

  update(
    actor: Actor,
    record: ClusterRecord,
    { version, ...request }: UpdateCluster,
    precondition?: Precondition,
  ): Promise<ClusterRecord> {
    return this.revise(actor, record, version, () => request, precondition);
  }

  /** `decide` gives the fields to change, from the record as it is while nobody else can change it. */
  async revise(
    actor: Actor,
    { id }: ClusterRecord,
    version: string | undefined,
    decide: (record: ClusterRecord) => Replacement,
    precondition?: Precondition,
  ): Promise<ClusterRecord> {
    const target = version === undefined ? undefined : releaseOf(await this.versions.resolve(version));
    return this.change(id, (record) => {
      requireOwnership(record, actor);
      precondition?.(clusterEtag(record));
      const request = decide(record);
      const { ttl, snapshotPolicy, ...details } = request;
      requireRightTo({ ...request, sleepPolicy: undefined }, record, actor);
      const isNew = (field: 'sleepPolicy' | 'snapshotPolicy'): boolean =>
        request[field] !== undefined && !equivalent(request[field], record[field]);
      return {
        ...details,
        ...(ttl !== undefined && { expiresAt: expiryIn(ttl) }),
        ...(isNew('sleepPolicy') && { scheduleCheckedAt: new Date(), sleepObstacle: null }),
        ...(isNew('snapshotPolicy') && {
          snapshotPolicy: snapshotPolicy ?? Prisma.DbNull,
          snapshotCheckedAt: new Date(),
        }),
        ...upgradeTo(record, target),
      };
    });
  }

  async delete(actor: Actor, record: ClusterRecord, precondition?: Precondition): Promise<ClusterRecord> {
    requireOwnership(record, actor);
    precondition?.(clusterEtag(record));
    await orderDeletion(this.database, record.id);
    const now = await this.clusters.lookUp(actor.tenant, record.name);
    if (now?.id !== record.id) return { ...record, deletedAt: new Date() };
    if (now.deletedAt) return now;
    throw new Problem(
      409,
      `The cluster "${record.name}" is protected. Set its deletionProtection to false first, as "vcm protect --off" does.`,
    );
  }

  async restore(
    { tenant }: Actor,
    { id }: ClusterRecord,
    { snapshot, discardData }: RestoreRequest,
  ): Promise<ClusterRecord> {
    const row = await this.snapshots.verified(tenant, snapshot, 'snapshot');
    if (row.clusterId !== id)
      throw Problem.inField(
        400,
        'snapshot',
        'It is of another cluster. Create a new one from it, with "fromSnapshot".',
      );
    return this.change(id, (record) => {
      if (record.owner && originIn(row).versionName !== record.versionName)
        requireOwnership(record, { tenant, role: 'admin' });
      // It is also the way out of an operation that is stuck.
      const stuck = runningOperation(record);
      if (!stuck?.message) requireIdle(record);
      const leftBehind = (stuck?.step === 'Load' || stuck?.isHalfLoaded) && {
        isHalfLoaded: true,
        safetySnapshot: stuck.safetySnapshot,
      };
      return {
        ...beginning(record, newOperation('restore', 'Stop', { snapshot, discardData, ...leftBehind })),
        ...AFRESH,
      };
    });
  }

  rotate({ id }: ClusterRecord, { overlap }: RotateRequest): Promise<ClusterRecord> {
    return this.change(id, (record) => {
      requireIdle(record);
      return beginning(record, newOperation('rotate', 'ReplaceKeys', { overlapSeconds: overlap }));
    });
  }

  /** `decide` sees the row as it is while nobody else can change it. */
  private change(id: string, decide: (record: ClusterRecord) => Change): Promise<ClusterRecord> {
    return this.database.prisma.$transaction(async (transaction) => {
      await transaction.$executeRaw`SELECT FROM "Cluster" WHERE id = ${id} FOR NO KEY UPDATE`;
      const record = asRecord(await transaction.cluster.findUniqueOrThrow({ where: { id }, ...WITH_NAMES }));
      requireAlive(record);
      return asRecord(await transaction.cluster.update({ where: { id }, data: decide(record), ...WITH_NAMES }));
    });
  }
}
