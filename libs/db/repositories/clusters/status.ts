import type { AddOnState } from '#libs/domain/add-ons';
import type { ClusterNetwork, ClusterRecord } from '#libs/domain/cluster';
import type { ConditionType, Readiness } from '#libs/domain/conditions';
import type { ClusterKeys } from '#libs/pki/cluster-keys';
import { Prisma } from '../../generated/client.ts';
import { nowIn, type Connection } from '../../postgres/connection.ts';
import { storable } from '../../postgres/storable.ts';
import { conditionFrom, LONGEST_MESSAGE } from './changes.ts';

const SNAPSHOTS_OUTLIVE_MS = 30 * 86_400_000;

/**
 * Writes what is observed of a cluster. Each method is given the record that the observation began with, and changes
 * nothing if the cluster has moved on since in a way that makes it untrue.
 */
export class ClusterStatus {
  constructor(private readonly db: Connection) {}

  markAllocated({ id }: ClusterRecord, network: ClusterNetwork): Promise<void> {
    return this.update({ id, network: { equals: Prisma.DbNull } }, { network });
  }

  markLaunched({ id, epoch }: ClusterRecord, endpoint: string, certifiedUntil: Date): Promise<void> {
    return this.update({ id, epoch }, { endpoint, certifiedUntil });
  }

  async setCondition<Type extends ConditionType>(
    { id, epoch, conditions }: ClusterRecord,
    type: Type,
    readiness: Readiness<Type>,
  ): Promise<void> {
    const shown = conditions[type];
    const condition = conditionFrom(readiness, shown, nowIn(this.db));
    if (shown?.status === condition.status && shown.reason === condition.reason && shown.message === condition.message)
      return;
    const change = JSON.stringify({ [type]: condition });
    await this.db.prisma
      .$executeRaw`UPDATE "Cluster" SET conditions = conditions || ${change}::jsonb WHERE id = ${id} AND epoch = ${epoch}`;
  }

  /** Undefined forgets the add-on. */
  async saveAddOn({ id, epoch }: ClusterRecord, name: string, state: AddOnState | undefined): Promise<void> {
    const error = state?.error && storable(state.error, LONGEST_MESSAGE);
    const change = JSON.stringify({ [name]: state && { ...state, error } });
    await this.db.prisma
      .$executeRaw`UPDATE "Cluster" SET "addOns" = ("addOns" - ${name}) || ${change}::jsonb WHERE id = ${id} AND epoch = ${epoch}`;
  }

  replaceKeys({ id, keys }: ClusterRecord, renewed: ClusterKeys): Promise<void> {
    return this.update({ id, keys }, { keys: this.db.cipher.encrypt(id, renewed) });
  }

  markPodsStopped({ id }: ClusterRecord): Promise<void> {
    return this.update({ id }, { podsStoppedAt: nowIn(this.db) });
  }

  markSleepRefused({ id }: ClusterRecord, sleepObstacle: string): Promise<void> {
    return this.update({ id, sleep: { equals: Prisma.DbNull } }, { sleepObstacle });
  }

  markSleepScheduleFollowed({ id }: ClusterRecord, until: Date): Promise<void> {
    return this.update({ id, scheduleCheckedAt: { lt: until } }, { scheduleCheckedAt: until });
  }

  markScheduledSnapshotSkipped({ id }: ClusterRecord): Promise<void> {
    return this.update({ id }, { snapshotCheckedAt: nowIn(this.db) });
  }

  /** Without a `cause`, it has succeeded. */
  async markScheduledSnapshotEnded({ id, snapshotFailure }: ClusterRecord, cause: string | undefined): Promise<void> {
    if (!cause && !snapshotFailure) return;
    const message = `Its last scheduled snapshot failed: ${cause}`;
    const readiness = { status: false, reason: 'ScheduleFailing', message } as const;
    const condition = conditionFrom<'SnapshotsReady'>(readiness, snapshotFailure ?? undefined, nowIn(this.db));
    await this.update({ id }, { snapshotFailure: cause ? condition : Prisma.DbNull });
  }

  /** For when no control plane can be trusted to be as its record says. Those that were stopped still are. */
  async forgetLaunches(): Promise<void> {
    await this.db.prisma.$executeRaw`
      UPDATE "Cluster" SET endpoint = NULL, conditions = '{}', epoch = epoch + 1
      WHERE coalesce(conditions -> 'ControlPlaneReady' ->> 'reason', '') NOT IN ('Asleep', 'NoData')`;
  }

  /** Gives a cluster back to the tenant that has really claimed it. If its name there is taken, it is forgotten. */
  returnToTenant({ id }: ClusterRecord, tenantId: string, name: string): Promise<void> {
    return this.db.atomically(async ({ tenant, cluster, credential }) => {
      const isFree = await tenant.count({ where: { id: tenantId, clusters: { none: { name } } } });
      if (isFree) await cluster.update({ where: { id }, data: { tenantId, name, deletedAt: null } });
      else await cluster.delete({ where: { id } });
      await credential.deleteMany({ where: { clusterId: id } });
    });
  }

  /** The end of a deletion. The snapshots that are Ready stay for a while. */
  remove({ id: clusterId }: ClusterRecord): Promise<void> {
    const expiresAt = new Date(this.db.clock.now() + SNAPSHOTS_OUTLIVE_MS);
    return this.db.atomically(async ({ cluster, snapshot }) => {
      const { count } = await cluster.deleteMany({ where: { id: clusterId, deletedAt: { not: null } } });
      if (count === 0) return;
      await snapshot.updateMany({ where: { clusterId, state: { not: 'Ready' } }, data: { state: 'Deleting' } });
      await snapshot.updateMany({ where: { clusterId }, data: { expiresAt } });
    });
  }

  private async update(where: Prisma.ClusterWhereInput, data: Prisma.ClusterUpdateManyMutationInput): Promise<void> {
    await this.db.prisma.cluster.updateMany({ where, data });
  }
}
