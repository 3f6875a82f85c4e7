import type { Registry } from 'prom-client';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import type { Database } from '#libs/db/database';
import type { Connection, ConnectionSource } from '#libs/kube/connection';
import { FairQueue } from '#libs/kube/fair-queue';
import type { Logger } from '#libs/runtime/logger';
import { DEFAULT_POLICY, type Policy } from '#libs/translate/policy';
import { startAgent } from './agent/start-agent.ts';
import { syncMetrics } from './metrics.ts';
import { Sessions } from './sessions.ts';
import { SuperCluster } from './super-cluster.ts';

const DEFAULT_HELPER_IMAGE = 'busybox:1.37';

export interface SyncerOptions {
  database: Database;
  directory: ClusterDirectory;
  superConnection: Connection | ConnectionSource;
  agentHost: string;
  /** 0 for any free one. */
  agentPort: number;
  helperImage?: string;
  policy?: Policy;
  log: Logger;
  registry: Registry;
}

export interface RunningSyncer extends AsyncDisposable {
  /** Where the API servers of virtual clusters send their outgoing calls. */
  agentUrl: string;
}

export async function startSyncer(options: SyncerOptions): Promise<RunningSyncer> {
  const { database, directory, helperImage = DEFAULT_HELPER_IMAGE, policy = DEFAULT_POLICY, log } = options;
  const host = new SuperCluster(options.superConnection, database.installation.id, log);
  const queue = new FairQueue({ concurrency: 32, perLane: 16 });
  const metrics = syncMetrics(options.registry, () => sessions.queueDepths());
  const agent = await startAgent({
    host: options.agentHost,
    port: options.agentPort,
    authority: database.installation.keys.agentCa,
    superClient: host.client,
    sessionOf: (clusterId) => sessions.get(clusterId),
  });
  const sessions: Sessions = new Sessions({ database, host, queue, metrics, helperImage, log }, directory, policy);
  return {
    agentUrl: agent.url,
    async [Symbol.asyncDispose]() {
      await agent.stop();
      await Promise.all([sessions.close(), host.close()]);
    },
  };
}
