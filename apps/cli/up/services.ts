import { getServers } from 'node:dns';
import { startGateway } from '#apps/gateway/start-gateway';
import { seedVersions } from '#apps/manager/clusters/versions.service';
import { forgetLaunches, startReconciler } from '#apps/manager/reconciler/start-reconciler';
import { startApi } from '#apps/manager/start-api';
import { startSyncer } from '#apps/syncer/start-syncer';
import type { Driver } from '#libs/control-plane/driver';
import { KubernetesDriver } from '#libs/control-plane/kubernetes/driver';
import { ProcessDriver } from '#libs/control-plane/process/driver';
import { hostAndPort } from '#libs/control-plane/program';
import { SystemObjects } from '#libs/control-plane/system-objects';
import { KubeClient } from '#libs/kube/client';
import { EVERYTHING } from '#libs/leases/shares';
import type { Logger } from '#libs/runtime/logger';
import type { UpOptions } from '../commands/up.ts';
import { advertiseInstance, DEFAULT_HELPER_IMAGE, layoutOf } from '../local-instance.ts';
import { identityIn, oidcOf, openCommon, requireOwnClusters } from '../server/common.ts';
import type { Foundations } from './foundations.ts';

export interface Addresses {
  apiUrl: string;
  gatewayUrl: string;
}

const reachable = (host: string, port: number): string =>
  hostAndPort(host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host, port);

/** Starts the syncer, the reconciler, the gateway and last the REST API, so that it answers only when all is up. */
export async function startServices(
  options: UpOptions,
  { database, superCluster, policy, pods }: Foundations,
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
  await seedVersions(database);
  if (!inPods) await forgetLaunches(database);
  const common = { ...(await openCommon(database, options, log, cleanUp)), shares: EVERYTHING };

  const helperImage = options.helperImage ?? superCluster.helperImage ?? DEFAULT_HELPER_IMAGE;
  const agent = inPods ? { agentHost: address, agentPort } : { agentHost: '127.0.0.1', agentPort: 0 };
  const { agentUrl: url } = cleanUp.use(
    await startSyncer({ ...common, ...agent, superConnection: superCluster.connection, helperImage, policy }),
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
        system,
        log,
      });
  cleanUp.use(startReconciler({ ...common, driver, host, system }));

  const identity = identityIn(options.tlsDir);
  const gatewayUrl = options.gatewayUrl ?? `https://${reachable(options.gatewayHost, options.gatewayPort)}`;
  const apiUrl = `${identity ? 'https' : 'http'}://${reachable(options.host, options.port)}`;
  cleanUp.use(await startGateway({ ...common, host: options.gatewayHost, port: options.gatewayPort, url: gatewayUrl }));
  await advertiseInstance(options.dataDir, apiUrl, { kubeconfig: superCluster.kubeconfig, helperImage });
  cleanUp.use(
    await startApi({
      ...common,
      settings: { gatewayUrl, driver: options.driver, oidc: oidcOf(options) },
      controlPlanes: { driver, system, workers: async () => ({}) },
      host: options.host,
      port: options.port,
      identity,
    }),
  );
  return { apiUrl, gatewayUrl };
}
