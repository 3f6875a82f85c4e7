import type { Registry } from 'prom-client';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { Database } from '#libs/db/database';
import type { Policy } from '#libs/domain/policy';
import { KubeClient } from '#libs/kube/client';
import type { Connection, ConnectionSource } from '#libs/kube/connection';
import { FairQueue } from '#libs/kube/fair-queue';
import type { Shares } from '#libs/leases/shares';
import type { Logger } from '#libs/runtime/logger';
import { startAgent } from './agent/start-agent.ts';
import { Ledger } from './budget/ledger.ts';
import { Meter } from './budget/meter.ts';
import { usageWriter } from './budget/usage-writer.ts';
import { syncMetrics } from './engine/metrics.ts';
import { Sessions } from './engine/sessions.ts';
import { SuperCluster } from './engine/super-cluster.ts';
import { REAL_VOLUMES } from './engine/watches.ts';
import { openPrivateRepositories, PrivateImages } from './kinds/pods/private-images.ts';
import { ExternalRanges } from './network/external-ranges.ts';
import { watchIsolation } from './network/isolation-watch.ts';
import { PodRanges } from './network/pod-ranges.ts';
import { withdrawStaleEndpoints } from './network/stale-endpoints.ts';

export interface SyncerOptions {
  database: Database;
  directory: ClusterDirectory;
  superConnection: Connection | ConnectionSource;
  agentHost: string;
  /** 0 for any free one. */
  agentPort: number;
  shares: Shares;
  helperImage: string;
  policy: Policy;
  needsIsolationProbe: boolean;
  log: Logger;
  registry: Registry;
}

export interface RunningSyncer extends AsyncDisposable {
  /** Where the API servers of virtual clusters send their outgoing calls. */
  agentUrl: string;
  podRanges: PodRanges;
}

export async function startSyncer(options: SyncerOptions): Promise<RunningSyncer> {
  const { database, directory, shares, helperImage, policy, log } = options;
  const privateRepositories = policy.nodesVerifyPulls ? undefined : await openPrivateRepositories(database);
  const usage = usageWriter(database, (clusterId) => ledger.usedBy(clusterId), log);
  const ledger: Ledger = new Ledger(directory, (clusterId) => sessions.holds(clusterId) && usage.add(clusterId));
  const client = new KubeClient(options.superConnection, () => shares.requireLease());
  const host = new SuperCluster(client, database.installation.id, ledger, log);
  const externalRanges = new ExternalRanges(host, policy);
  const podRanges = new PodRanges(host, policy);
  const queue = new FairQueue({ concurrency: 32, perLane: 16 });
  const metrics = syncMetrics(options.registry, () => sessions.queueDepths());
  host.watch(REAL_VOLUMES).onChange((_volume, { previous, current }) => {
    ledger.chargeVolume(previous, -1);
    ledger.chargeVolume(current, 1);
  });
  const privateImages = privateRepositories && new PrivateImages(privateRepositories, database, directory, host, log);
  const syncer = {
    database,
    directory,
    host,
    ledger,
    externalRanges,
    podRanges,
    privateImages,
    queue,
    shares,
    metrics,
    helperImage,
    log,
  };
  const sessions: Sessions = new Sessions(syncer, policy);
  const meter = new Meter(database, host, (clusterId) => sessions.holds(clusterId), log);
  await using parts = new AsyncDisposableStack();
  parts.defer(async () => {
    await Promise.all([usage, meter].map((writer) => writer[Symbol.asyncDispose]()));
  });
  // Together, since closing the client is what ends the requests that the sessions wait for.
  parts.defer(async () => {
    await Promise.all([sessions.close(), host.close()]);
  });
  parts.use(withdrawStaleEndpoints(host, log));
  parts.use(privateImages);
  if (options.needsIsolationProbe) parts.use(watchIsolation(syncer, options.registry));
  // What changed while a cluster was another worker's may not have been written.
  shares.onChange(async () => {
    for (const { id } of directory.all()) if (sessions.holds(id) && ledger.knows(id)) usage.add(id);
    meter.catchUp();
  });
  meter.catchUp();
  const agent = await startAgent({
    host: options.agentHost,
    port: options.agentPort,
    authority: database.installation.keys.agentCa,
    superClient: host.client,
    sessions,
  });
  parts.use(agent);
  const running = parts.move();
  return { agentUrl: agent.url, podRanges, [Symbol.asyncDispose]: () => running.disposeAsync() };
}
