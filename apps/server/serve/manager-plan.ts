import { KubernetesDriver } from '#libs/control-plane/kubernetes/driver';
import type { KubernetesSettings } from '#libs/control-plane/kubernetes/settings';
import type { KubeClient } from '#libs/kube/client';
import { CONFIG_MAPS, LEASES, SERVICES } from '#libs/kube/resources';
import { liveWorkersIn, type LeasedShares } from '#libs/leases/leased-shares';
import { issueCertificate, type KeyPair } from '#libs/pki/certificates';
import { UserError } from '#libs/runtime/errors';
import { hostIn } from '#libs/runtime/hosts';
import { setEnvironmentKey } from '../first-key.ts';
import type { ManagerPlan } from '../parts/plan.ts';
import { readPodSettings, readPolicy } from '../settings/policy-file.ts';
import { identityIn } from '../settings/tls-dir.ts';
import { gatewayUrlOf, leaseOf, prepareToShare, type Replica } from './replica.ts';

async function agentAddress({ options: { namespace, release } }: Replica, reader: KubeClient): Promise<string> {
  const name = `${release}-agent`;
  const address = (await reader.get(SERVICES, { namespace, name }))?.spec.clusterIP;
  if (!address)
    throw new UserError(`There is no Service ${namespace}/${name}, by which control planes reach the syncers.`);
  return address;
}

async function driverSettings(replica: Replica, reader: KubeClient): Promise<KubernetesSettings> {
  const { options, common } = replica;
  const { namespace, release, agentPort: port, dnsUpstreams } = options;
  const agent = {
    address: await agentAddress(replica, reader),
    port,
    authority: common.database.installation.keys.agentCa,
  };
  // The Service may be made anew, at another address.
  const follow = (): void =>
    void agentAddress(replica, reader).then(
      (address) => (agent.address = address),
      () => undefined,
    );
  setInterval(follow, 10_000).unref();
  return {
    pods: await readPodSettings(options.controlPlane),
    etcdSize: (await readPolicy(options.policy)).etcdSize,
    agent,
    home: { namespace, labels: { 'app.kubernetes.io/instance': release } },
    dnsUpstreams,
  };
}

/** Signed by the gateway's CA, which clients find in a ConfigMap. */
async function ownIdentity({ options, common }: Replica, client: KubeClient): Promise<() => Promise<KeyPair>> {
  const { namespace, release, apiUrl = gatewayUrlOf(options) } = options;
  const { gatewayCa } = common.database.installation.keys;
  const hosts = [hostIn(apiUrl), `${release}-api.${namespace}.svc`, 'localhost', '127.0.0.1'];
  const identity = await issueCertificate(gatewayCa, { commonName: 'vcm-manager', hosts });
  await client.apply(CONFIG_MAPS, {
    metadata: { namespace, name: `${release}-ca` },
    data: { 'ca.crt': gatewayCa.cert },
  });
  return async () => identity;
}

export async function managerPlan(replica: Replica): Promise<ManagerPlan & { shares: LeasedShares }> {
  const { options, common } = replica;
  const gatewayUrl = gatewayUrlOf(options);
  const { superConnection, client, shares } = await prepareToShare(replica, 'manager');
  const settings = await driverSettings(replica, client);
  const workersOf = async (role: 'manager' | 'syncer'): Promise<string[]> =>
    liveWorkersIn(await client.get(LEASES, leaseOf(replica, role)));
  const token = process.env.VCM_ADMIN_TOKEN;
  return {
    superConnection,
    shares,
    gatewayUrl,
    driver: 'kubernetes',
    openDriver: async (system) => new KubernetesDriver(system, settings),
    namespace: options.namespace,
    ensureAdministrator: async () => (token ? setEnvironmentKey(common.database, token, common.log) : undefined),
    identity: identityIn(options.tlsDir) ?? (await ownIdentity(replica, client)),
    followsCustomResources: Boolean(options.gitops),
    workers: async () => ({ manager: await workersOf('manager'), syncer: await workersOf('syncer') }),
  };
}
