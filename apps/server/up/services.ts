import { getServers } from 'node:dns';
import { startGateway } from '#apps/gateway/start-gateway';
import { forgetLaunches } from '#apps/manager/start-reconciler';
import { Checkpoints } from '#libs/recovery/checkpoints';
import { RecordStore } from '#libs/recovery/record-store';
import { startManager } from '../old-start-manager.ts';
import { startSyncer } from '#apps/syncer/start-syncer';
import type { Driver } from '#libs/control-plane/driver';
import { KubernetesDriver } from '#libs/control-plane/kubernetes/driver';
import { ProcessDriver } from '#libs/control-plane/process/driver';
import { hostAndPort } from '#libs/control-plane/program';
import { SystemObjects } from '#libs/control-plane/system-objects';
import { KubeClient } from '#libs/kube/client';
import { EVERYTHING } from '#libs/leases/shares';
import type { Logger } from '#libs/runtime/logger';
import { LOCAL, SnapshotStores } from '#libs/snapshot/stores/open';
import type { UpOptions } from './command.ts';
import { advertiseInstance, DEFAULT_HELPER_IMAGE, layoutOf } from '#apps/cli/local-instance';
import { identityIn, oidcOf, openCommon, requireOwnClusters } from '../common.ts';
import { ensureAdministrator } from './data-dir.ts';
import type { Foundations } from './foundations.ts';

export interface Addresses {
  apiUrl: string;
  gatewayUrl: string;
}

const reachable = (host: string, port: number): string =>
  hostAndPort(host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host, port);

/** Starts the syncer, the gateway and last the manager, so that REST answers only when all is up. */
export async function startServices(
  options: UpOptions,
  { database, superCluster, policy, pods, machineShare }: Foundations,
  log: Logger,
  cleanUp: AsyncDisposableStack,
): Promise<Addresses> {
  const { dnsUpstreams, agentPort } = options;
  const { etcdSize } = policy;
  const inPods = options.driver === 'kubernetes';
  const address = options.advertiseAddress ?? superCluster.hostIp;
  const authority = database.installation.keys.agentCa;
  const host = cleanUp.adopt(new KubeClient(superCluster.connection), (client) => client.close());
  await requireOwnClusters(database, host, options.driver);
  const checkpoints = cleanUp.use(await Checkpoints.open(database, new RecordStore(host, database), log));
  await ensureAdministrator(options.dataDir, database, log);
  const needsIsolationProbe = !superCluster.block && !options.allowOpenNetwork;
  if (!inPods) await forgetLaunches(database);
  const common = { ...(await openCommon(database, options, log, cleanUp)), shares: EVERYTHING };

  const helperImage = options.helperImage ?? superCluster.helperImage ?? DEFAULT_HELPER_IMAGE;
  const agent = inPods ? { agentHost: address, agentPort } : { agentHost: '127.0.0.1', agentPort: 0 };
  const { agentUrl: url, podRanges } = cleanUp.use(
    await startSyncer({
      ...common,
      ...agent,
      superConnection: superCluster.connection,
      helperImage,
      policy,
      needsIsolationProbe,
    }),
  );

  const system = cleanUp.adopt(new SystemObjects(host, database.installation.id), (objects) => objects.close());
  const driver: Driver = inPods
    ? new KubernetesDriver(system, {
        pods,
        etcdSize,
        agent: { address, port: agentPort, authority },
        home: { address },
        dnsUpstreams,
      })
    : await ProcessDriver.open({
        dir: layoutOf(options.dataDir).clusters,
        host: address,
        agent: { url, authority },
        dnsUpstreams: dnsUpstreams ?? getServers(),
        etcdSize,
        policy,
        podRanges,
        machineShare,
        system,
        log,
      });

  const identity = identityIn(options.tlsDir);
  const gatewayUrl = options.gatewayUrl ?? `https://${reachable(options.gatewayHost, options.gatewayPort)}`;
  const apiUrl = `${identity ? 'https' : 'http'}://${reachable(options.host, options.port)}`;
  cleanUp.use(await startGateway({ ...common, host: options.gatewayHost, port: options.gatewayPort, url: gatewayUrl }));
  await advertiseInstance(options.dataDir, apiUrl, { kubeconfig: superCluster.kubeconfig, helperImage });
  cleanUp.use(
    await startManager({
      ...common,
      driver,
      host,
      system,
      checkpoints,
      stores: new SnapshotStores(options.snapshotStore ?? LOCAL, database, layoutOf(options.dataDir).snapshots),
      certificateMs: options.certificateSeconds * 1000,
      workers: async () => ({}),
      // Only one installation of a super cluster can have the resources, and the embedded one is ours alone.
      gitOpsInstaller: (options.gitops ?? !options.superKubeconfig) ? host : undefined,
      api: {
        settings: { gatewayUrl, driver: options.driver, oidc: oidcOf(options), needsIsolationProbe },
        host: options.host,
        port: options.port,
        identity,
        dataDir: options.dataDir,
      },
    }),
  );
  return { apiUrl, gatewayUrl };
}
