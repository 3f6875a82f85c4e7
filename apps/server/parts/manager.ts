import { setEnvironmentKey } from '../first-key.ts';
import { Checkpoints } from '#libs/recovery/checkpoints';
import { RecordStore } from '#libs/recovery/record-store';
import { startManager } from '../old-start-manager.ts';
import { KubernetesDriver } from '#libs/control-plane/kubernetes/driver';
import type { KubernetesSettings } from '#libs/control-plane/kubernetes/settings';
import { SystemObjects } from '#libs/control-plane/system-objects';
import { KubeClient } from '#libs/kube/client';
import { CONFIG_MAPS, LEASES, SERVICES } from '#libs/kube/resources';
import { liveWorkersIn } from '#libs/leases/leased-shares';
import { issueCertificate, type KeyPair } from '#libs/pki/certificates';
import { UserError } from '#libs/runtime/errors';
import { hostIn } from '#libs/runtime/hosts';
import { SnapshotStores } from '#libs/snapshot/stores/open';
import { identityIn, oidcOf, readPodSettings } from '../common.ts';
import { readPolicy } from '../settings/policy-file.ts';
import { DRAIN, gatewayUrlOf, leaseOf, prepareToShare, type Replica } from '../serve/replica.ts';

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
    pods: await readPodSettings(options),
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

export async function start(replica: Replica): Promise<void> {
  const { options, common, cleanUp } = replica;
  const { database } = common;
  const gatewayUrl = gatewayUrlOf(options);
  const { connection, shares } = await prepareToShare(replica, 'manager');
  const connect = (guard?: () => void): KubeClient =>
    cleanUp.adopt(new KubeClient(connection, guard), (opened) => opened.close());
  const [plain, host] = [connect(), connect(() => shares.requireLease())];
  const settings = await driverSettings(replica, plain);
  const checkpoints = cleanUp.use(
    await Checkpoints.open(database, new RecordStore(plain, database, options.namespace), common.log),
  );
  if (process.env.VCM_ADMIN_TOKEN) await setEnvironmentKey(database, process.env.VCM_ADMIN_TOKEN, common.log);

  const system = cleanUp.adopt(new SystemObjects(host, database.installation.id), (objects) => objects.close());
  const driver = new KubernetesDriver(system, settings);
  const workersOf = async (role: 'manager' | 'syncer'): Promise<string[]> =>
    liveWorkersIn(await plain.get(LEASES, leaseOf(replica, role)));
  const workers = async (): Promise<Record<string, string[]>> => ({
    manager: await workersOf('manager'),
    syncer: await workersOf('syncer'),
  });
  const identity = identityIn(options.tlsDir) ?? (await ownIdentity(replica, plain));
  cleanUp.use(
    await startManager({
      ...common,
      driver,
      host,
      system,
      shares,
      workers,
      checkpoints,
      stores: new SnapshotStores(options.snapshotStore ?? 'database', database),
      certificateMs: options.certificateSeconds * 1000,
      gitOpsInstaller: options.gitops ? plain : undefined,
      api: {
        settings: {
          gatewayUrl,
          driver: 'kubernetes',
          oidc: oidcOf(options),
          needsIsolationProbe: !options.allowOpenNetwork,
        },
        host: options.host,
        port: options.port,
        identity,
        drain: DRAIN,
      },
    }),
  );
  cleanUp.use(shares).join();
}
