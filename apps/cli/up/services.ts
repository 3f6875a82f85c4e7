import { collectDefaultMetrics, Registry } from 'prom-client';
import { startGateway } from '#apps/gateway/start-gateway';
import { seedVersions } from '#apps/manager/clusters/versions.service';
import { forgetLaunches, startReconciler } from '#apps/manager/reconciler/start-reconciler';
import type { OidcSettings } from '#apps/manager/settings';
import { startApi } from '#apps/manager/start-api';
import { startSyncer } from '#apps/syncer/start-syncer';
import { ProcessDriver } from '#libs/control-plane/process-driver';
import { hostAndPort } from '#libs/control-plane/program';
import { AuditTrail } from '#libs/db/audit-trail';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import { requireSameSuperCluster } from '#libs/db/installation';
import { KubeClient } from '#libs/kube/client';
import { NAMESPACES } from '#libs/kube/resources';
import type { Logger } from '#libs/runtime/logger';
import { until } from '#libs/runtime/until';
import type { UpOptions } from '../commands/up.ts';
import { advertiseInstance, DEFAULT_HELPER_IMAGE, layoutOf } from '../local-instance.ts';
import type { Foundations } from './foundations.ts';

export interface Addresses {
  apiUrl: string;
  gatewayUrl: string;
}

const reachable = (host: string, port: number): string =>
  hostAndPort(host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host, port);

function oidcOf({ oidcIssuer: issuer, oidcClientId: clientId, ...options }: UpOptions): OidcSettings | undefined {
  const claims = { usernameClaim: options.oidcUsernameClaim, groupsClaim: options.oidcGroupsClaim };
  return issuer && clientId ? { issuer, clientId, ...claims } : undefined;
}

/** Starts the syncer, the reconciler, the gateway and last the REST API, so that it answers only when all is up. */
export async function startServices(
  options: UpOptions,
  { database, superCluster, policy }: Foundations,
  log: Logger,
  cleanUp: AsyncDisposableStack,
): Promise<Addresses> {
  const host = cleanUp.adopt(new KubeClient(superCluster.connection), (client) => client.close());
  const { metadata } = await until('the super cluster', () => host.get(NAMESPACES, { name: 'kube-system' }));
  await requireSameSuperCluster(database.prisma, metadata.uid ?? '');
  await seedVersions(database);
  await forgetLaunches(database);
  const directory = cleanUp.adopt(await ClusterDirectory.open(database), (opened) => opened.close());
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const audit = cleanUp.use(new AuditTrail(database, options.auditDays, log));
  const shared = { database, directory, audit, registry, log };
  const helperImage = options.helperImage ?? superCluster.helperImage ?? DEFAULT_HELPER_IMAGE;

  const syncer = cleanUp.use(
    await startSyncer({
      ...shared,
      superConnection: superCluster.connection,
      agentHost: '127.0.0.1',
      agentPort: 0,
      helperImage,
      policy,
    }),
  );
  const driver = await ProcessDriver.open({
    dir: layoutOf(options.dataDir).clusters,
    host: options.advertiseAddress ?? superCluster.hostIp,
    agent: { url: syncer.agentUrl, authority: database.installation.keys.agentCa },
    dnsUpstreams: options.dnsUpstreams,
    etcdSize: policy.etcdSize,
  });
  cleanUp.use(startReconciler({ ...shared, driver, host }));

  const gatewayUrl = options.gatewayUrl ?? `https://${reachable(options.gatewayHost, options.gatewayPort)}`;
  const apiUrl = `http://${reachable(options.host, options.port)}`;
  cleanUp.use(await startGateway({ ...shared, host: options.gatewayHost, port: options.gatewayPort, url: gatewayUrl }));
  await advertiseInstance(options.dataDir, apiUrl, { kubeconfig: superCluster.kubeconfig, helperImage });
  cleanUp.use(
    await startApi({
      ...shared,
      settings: { gatewayUrl, oidc: oidcOf(options) },
      host: options.host,
      port: options.port,
    }),
  );
  return { apiUrl, gatewayUrl };
}
