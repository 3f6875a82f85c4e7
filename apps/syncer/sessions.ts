import { adminConnection } from '#libs/control-plane/access';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { ClusterRecord, Readiness } from '#libs/db/cluster-record';
import { setCondition } from '#libs/db/conditions';
import { KubeClient } from '#libs/kube/client';
import { FairQueue, type Lane } from '#libs/kube/fair-queue';
import { describeError } from '#libs/runtime/errors';
import type { Policy } from '#libs/translate/policy';
import { bringUp } from './bring-up.ts';
import { KINDS } from './kinds/index.ts';
import { Session, type Syncer } from './session.ts';

interface Launch {
  endpoint: string;
  epoch: number;
  session: Session;
  readiness?: Readiness;
}

const STOPPED: Readiness = { status: false, reason: 'Stopped' };
const HEALTH_CHECK_MS = 2000;

const isWanted = ({ deletedAt, sleep }: ClusterRecord): boolean => !deletedAt && !sleep;

/** Keeps one session open for each running control plane, and its SyncerReady condition true to the facts. */
export class Sessions {
  private readonly launches = new Map<string, Launch>();
  private readonly lane: Lane;
  private readonly stopListening: () => void;
  private readonly healthCheck = setInterval(() => this.checkSuperCluster(), HEALTH_CHECK_MS).unref();
  private failedChecks = 0;
  private outage: Readiness | undefined;

  constructor(
    private readonly syncer: Syncer,
    private readonly directory: ClusterDirectory,
    private readonly policy: Policy,
  ) {
    this.lane = new FairQueue({ concurrency: 8, perLane: 8 }).lane({
      reconcile: (id) => this.reconcile(id),
      onError: (error, id) =>
        syncer.log.warn({ cluster: id, cause: describeError(error) }, 'Cannot update the sync of a cluster'),
      longestRetryMs: 3000,
    });
    this.stopListening = directory.onChange((id) => this.lane.add(id));
    for (const { id } of directory.all()) this.lane.add(id);
  }

  get(clusterId: string): Session | undefined {
    return this.launches.get(clusterId)?.session;
  }

  *queueDepths(): Iterable<[string, number]> {
    for (const [id, { session }] of this.launches) yield [id, session.queueDepth];
  }

  async close(): Promise<void> {
    this.stopListening();
    clearInterval(this.healthCheck);
    await this.lane.close();
    await Promise.all(this.launches.values().map(({ session }) => session.close()));
  }

  /** One failed look may be a watch that is just being opened again. */
  private checkSuperCluster(): void {
    const { failure } = this.syncer.host;
    this.failedChecks = failure ? this.failedChecks + 1 : 0;
    if (this.failedChecks >= 2 === Boolean(this.outage)) return;
    const message = `The super cluster does not answer: ${describeError(failure)}`;
    this.outage = failure ? { status: false, reason: 'SuperClusterDown', message } : undefined;
    for (const id of this.launches.keys()) this.lane.add(id);
  }

  private async reconcile(id: string): Promise<void> {
    const record = this.directory.get(id);
    const launch = this.launches.get(id);
    if (
      launch &&
      (!record || !isWanted(record) || record.endpoint !== launch.endpoint || record.epoch !== launch.epoch)
    ) {
      this.launches.delete(id);
      await launch.session.close();
    }
    if (!record) return;
    if (isWanted(record) && !this.launches.has(id)) await this.open(record);
    const readiness = !isWanted(record)
      ? STOPPED
      : this.launches.has(id) && (this.outage ?? this.launches.get(id)?.readiness);
    if (readiness) await setCondition(this.syncer.database, record, 'SyncerReady', readiness);
  }

  private async open(record: ClusterRecord): Promise<void> {
    const { id, endpoint, epoch, network, versionName, podsStoppedAt } = record;
    if (!endpoint || !network) return;
    const keys = this.directory.keysOf(record);
    const client = new KubeClient(await adminConnection(endpoint, keys, 'vcm:syncer'));
    const scope = { installationId: this.syncer.database.installation.id, clusterId: id, policy: this.policy };
    const session = new Session(
      this.syncer,
      { scope, minor: Number(versionName.split('.')[1]), network, keys, podsStoppedAt, client },
      KINDS,
    );
    const launch: Launch = { endpoint, epoch, session };
    this.launches.set(id, launch);
    const show = (readiness: Readiness): void => {
      launch.readiness = readiness;
      this.lane.add(id);
    };
    bringUp(session, (message) => show({ status: false, reason: 'Waiting', message })).then(
      () => show({ status: true, reason: 'Syncing' }),
      () => session.log.debug('The session ended before it was ready'),
    );
  }
}
