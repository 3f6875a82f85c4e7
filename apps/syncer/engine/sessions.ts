import { minorOf } from '#libs/contract/versions';
import { adminConnection } from '#libs/control-plane/access';
import type { ClusterRecord } from '#libs/domain/cluster';
import type { Readiness } from '#libs/domain/conditions';
import { isToBeSynced } from '#libs/domain/lifecycle';
import { withAllowances, type Policy } from '#libs/domain/policy';
import { KubeClient } from '#libs/kube/client';
import { FairQueue, type Lane } from '#libs/kube/fair-queue';
import { describeError } from '#libs/runtime/errors';
import { Definitions, type CustomKinds } from '../custom/definitions.ts';
import { customObjects } from '../custom/kinds.ts';
import { KINDS } from '../kinds/index.ts';
import { bringUp } from './bring-up.ts';
import { ClusterSession } from './cluster-session.ts';
import type { Session, Syncer } from './session.ts';

type SyncerReadiness = Readiness<'SyncerReady'>;

interface Launch {
  basis: string;
  session: ClusterSession;
  readiness?: SyncerReadiness;
  /** The outage that has been told of. Told twice, it would contradict a worker that can reach the super cluster. */
  outage?: SyncerReadiness;
}

const STOPPED: SyncerReadiness = { status: false, reason: 'Stopped' };
const HEALTH_CHECK_MS = 2000;

/** What a session is made from. When any of it changes, the session is made anew. */
const basisOf = (
  { endpoint, epoch, template }: ClusterRecord,
  { customKinds, lacksCustomKinds }: CustomKinds,
): string =>
  JSON.stringify([
    endpoint,
    epoch,
    template?.spec.policy,
    template?.spec.placement,
    lacksCustomKinds,
    customKinds.map(({ definition: { metadata } }) => [metadata.uid, metadata.generation]),
  ]);

/** A tenant's clusters go to one worker, which so can keep the tenant's budget exactly. */
const shareKeyOf = ({ tenantId, id }: ClusterRecord): string => tenantId ?? id;

/** Keeps one session open for each running control plane, and its SyncerReady condition true to the facts. */
export class Sessions {
  private readonly launches = new Map<string, Launch>();
  private readonly lane: Lane;
  private readonly definitions: Definitions;
  private readonly stopListening: () => void;
  private readonly healthCheck = setInterval(() => this.checkSuperCluster(), HEALTH_CHECK_MS).unref();
  private failedChecks = 0;
  private outage: SyncerReadiness | undefined;

  constructor(
    private readonly syncer: Syncer,
    private readonly policy: Policy,
  ) {
    const { directory, host, log } = syncer;
    this.definitions = new Definitions(host, () => this.launches.keys().forEach((id) => this.lane.add(id)), log);
    this.lane = new FairQueue({ concurrency: 8, perLane: 8 }).lane({
      reconcile: (id) => this.reconcile(id),
      onError: (error, id) =>
        syncer.log.warn({ cluster: id, cause: describeError(error) }, 'Cannot update the sync of a cluster'),
      longestRetryMs: 3000,
    });
    this.stopListening = directory.onChange((id) => this.lane.add(id));
    syncer.shares.onChange(() => this.followShare());
    for (const { id } of directory.all()) this.lane.add(id);
  }

  get(clusterId: string): Session | undefined {
    const session = this.launches.get(clusterId)?.session;
    return session?.signal.aborted ? undefined : session;
  }

  holds(clusterId: string): boolean {
    const record = this.syncer.directory.get(clusterId);
    return record !== undefined && this.syncer.shares.holds(shareKeyOf(record));
  }

  /** The address of the other worker that syncs a cluster. */
  holderOf(clusterId: string): string | undefined {
    const record = this.syncer.directory.get(clusterId);
    return record && this.syncer.shares.holderOf(shareKeyOf(record));
  }

  isWanted(clusterId: string): boolean {
    const record = this.syncer.directory.get(clusterId);
    return record !== undefined && isToBeSynced(record);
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

  private async followShare(): Promise<void> {
    const isLost = (id: string): boolean => !this.holds(id);
    for (const { id } of this.syncer.directory.all()) this.lane.add(id);
    await this.lane.finish(isLost);
    await Promise.all(
      this.launches
        .keys()
        .filter(isLost)
        .map((id) => this.end(id)),
    );
  }

  private async end(id: string): Promise<void> {
    const launch = this.launches.get(id);
    await launch?.session.close();
    if (this.launches.get(id) === launch) this.launches.delete(id);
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
    const record = this.syncer.directory.get(id);
    if (!record || !this.holds(id)) return this.end(id);
    const policy = withAllowances(this.policy, record.template?.spec.policy);
    const custom = await this.definitions.kindsFor(isToBeSynced(record) ? policy.customResources : []);
    const { basis, session } = this.launches.get(id) ?? {};
    const isCurrent = isToBeSynced(record) && basisOf(record, custom) === basis;
    if (!isCurrent || session?.signal.aborted) await this.end(id);
    if (isToBeSynced(record) && !this.launches.has(id)) await this.open(record, policy, custom);
    await this.report(record, this.launches.get(id));
  }

  private async report(record: ClusterRecord, launch: Launch | undefined): Promise<void> {
    const { outage, syncer } = this;
    const show = (readiness: SyncerReadiness): Promise<void> =>
      syncer.database.clusterStatus.setCondition(record, 'SyncerReady', readiness);
    if (launch && outage) {
      if (launch.outage !== outage) await show(outage);
      launch.outage = outage;
      return;
    }
    const readiness = isToBeSynced(record) ? launch?.readiness : STOPPED;
    if (!readiness) return;
    syncer.shares.requireLease();
    await show(readiness);
  }

  private async open(record: ClusterRecord, policy: Policy, custom: CustomKinds): Promise<void> {
    const { id, endpoint, network, template, versionName, podsStoppedAt } = record;
    if (!endpoint || !network) return;
    const keys = this.syncer.directory.keysOf(record);
    const client = new KubeClient(await adminConnection(endpoint, keys, 'vcm:syncer'), () =>
      this.syncer.shares.requireLease(),
    );
    const scope = {
      installationId: this.syncer.database.installation.id,
      clusterId: id,
      policy,
      nodeView: record.nodeView,
      placement: template?.spec.placement,
    };
    const session = new ClusterSession(
      this.syncer,
      { scope, minor: minorOf(versionName), network, keys, podsStoppedAt, client, ...custom },
      [...KINDS, ...custom.customKinds.map(customObjects)],
    );
    const launch: Launch = { basis: basisOf(record, custom), session };
    this.launches.set(id, launch);
    session.signal.addEventListener('abort', () => this.lane.add(id));
    const show = (readiness: SyncerReadiness): void => {
      launch.readiness = readiness;
      this.lane.add(id);
    };
    bringUp(session, (message) => show({ status: false, reason: 'Waiting', message })).then(
      () => show({ status: true, reason: 'Syncing' }),
      () => session.log.debug('The session ended before it was ready'),
    );
  }
}
