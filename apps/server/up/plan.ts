import { getServers } from 'node:dns';
import { DEFAULT_HELPER_IMAGE, layoutOf } from '#apps/cli/local-instance';
import { KubernetesDriver } from '#libs/control-plane/kubernetes/driver';
import { ProcessDriver } from '#libs/control-plane/process/driver';
import { hostAndPort } from '#libs/control-plane/program';
import { EVERYTHING } from '#libs/leases/shares';
import type { Logger } from '#libs/runtime/logger';
import type { ManagerPlan, Plan } from '../parts/plan.ts';
import { identityIn } from '../settings/tls-dir.ts';
import type { UpOptions } from './command.ts';
import { ensureAdministrator } from './data-dir.ts';
import type { Foundations } from './foundations.ts';

export const addressOf = (scheme: string, host: string, port: number): string =>
  `${scheme}://${hostAndPort(host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host, port)}`;

/** All three parts in one process, which so shares its work with nobody. */
export function planForUp(
  options: UpOptions,
  { database, superCluster, policy, pods, machineShare }: Foundations,
  log: Logger,
): Required<Omit<Plan, 'drain'>> {
  const { dataDir, driver, dnsUpstreams, agentPort } = options;
  const { etcdSize } = policy;
  const address = options.advertiseAddress ?? superCluster.hostIp;
  const authority = database.installation.keys.agentCa;
  const gatewayUrl = options.gatewayUrl ?? addressOf('https', options.gatewayHost, options.gatewayPort);

  const inPods: ManagerPlan['openDriver'] = async (system) => {
    const agent = { address, port: agentPort, authority };
    return new KubernetesDriver(system, { pods, etcdSize, agent, home: { address }, dnsUpstreams });
  };
  const asProcesses: ManagerPlan['openDriver'] = (system, syncer) => {
    if (!syncer) throw new Error('Control planes that are processes need a syncer beside them');
    return ProcessDriver.open({
      dir: layoutOf(dataDir).clusters,
      host: address,
      agent: { url: syncer.agentUrl, authority },
      dnsUpstreams: dnsUpstreams ?? getServers(),
      etcdSize,
      policy,
      podRanges: syncer.podRanges,
      machineShare,
      system,
      log,
    });
  };

  const inSuperCluster = { superConnection: superCluster.connection, shares: EVERYTHING };
  return {
    needsIsolationProbe: !superCluster.block && !options.allowOpenNetwork,
    syncer: {
      ...inSuperCluster,
      ...(driver === 'kubernetes' ? { agentHost: address, agentPort } : { agentHost: '127.0.0.1', agentPort: 0 }),
      helperImage: options.helperImage ?? superCluster.helperImage ?? DEFAULT_HELPER_IMAGE,
      policy,
    },
    gateway: { url: gatewayUrl },
    manager: {
      ...inSuperCluster,
      gatewayUrl,
      driver,
      openDriver: driver === 'kubernetes' ? inPods : asProcesses,
      ensureAdministrator: () => ensureAdministrator(dataDir, database, log),
      dataDir,
      identity: identityIn(options.tlsDir),
      // Only one installation of a super cluster can have the resources, and the embedded one is ours alone.
      followsCustomResources: options.gitops ?? !options.superKubeconfig,
      workers: async () => ({}),
    },
  };
}
