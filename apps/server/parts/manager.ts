import { startGitOps } from '#apps/api/gitops/start-gitops';
import type { OidcSettings } from '#apps/api/settings';
import { startApi } from '#apps/api/start-api';
import { seedVersions } from '#apps/api/versions/versions.service';
import { layoutOf } from '#apps/cli/local-instance';
import { startManager } from '#apps/manager/start-manager';
import type { RunningSyncer } from '#apps/syncer/start-syncer';
import { SystemObjects } from '#libs/control-plane/system-objects';
import { KubeClient } from '#libs/kube/client';
import { Checkpoints } from '#libs/recovery/checkpoints';
import { RecordStore } from '#libs/recovery/record-store';
import { LOCAL, SnapshotStores } from '#libs/snapshot/stores/open';
import { LeftVolumes } from '#libs/tenant/left-volumes';
import type { ServerOptions } from '../settings/flags.ts';
import type { Common } from './common.ts';
import type { ManagerPlan, Plan } from './plan.ts';

function oidcOf({ oidcIssuer: issuer, oidcClientId: clientId, ...options }: ServerOptions): OidcSettings | undefined {
  const claims = { usernameClaim: options.oidcUsernameClaim, groupsClaim: options.oidcGroupsClaim };
  return issuer && clientId ? { issuer, clientId, ...claims } : undefined;
}

/** Brings the database up to date, before any part acts on it. Resolves to what starts the manager and the REST API. */
export async function prepareManager(
  plan: ManagerPlan & Pick<Plan, 'needsIsolationProbe' | 'drain'>,
  options: ServerOptions,
  common: Common,
  cleanUp: AsyncDisposableStack,
): Promise<(syncer?: RunningSyncer) => Promise<void>> {
  const { database, directory, log } = common;
  const { shares, dataDir, gatewayUrl, needsIsolationProbe, identity, drain, workers } = plan;
  const connect = (guard?: () => void): KubeClient => cleanUp.use(new KubeClient(plan.superConnection, guard));
  const [unguarded, host] = [connect(), connect(() => shares.requireLease())];
  const checkpoints = cleanUp.use(
    await Checkpoints.open(database, new RecordStore(unguarded, database, plan.namespace), log),
  );
  await plan.ensureAdministrator();
  await seedVersions(database);
  // Control planes that are our child processes ended with the last run, whatever their records say.
  if (plan.driver === 'process') await database.clusterStatus.forgetLaunches();
  await directory.catchUp();

  return async (syncer) => {
    const system = cleanUp.adopt(new SystemObjects(host, database.installation.id), (objects) => objects.close());
    const driver = await plan.openDriver(system, syncer);
    const store = options.snapshotStore ?? (dataDir ? LOCAL : 'database');
    const stores = new SnapshotStores(store, database, dataDir && layoutOf(dataDir).snapshots);
    const shared = { ...common, stores, checkpoints, leftVolumes: cleanUp.use(new LeftVolumes(host)) };
    const { auditDays, certificateSeconds } = options;
    cleanUp.use(
      startManager({ ...shared, shares, driver, host, system, auditDays, certificateMs: certificateSeconds * 1000 }),
    );
    const settings = { gatewayUrl, driver: plan.driver, oidc: oidcOf(options), needsIsolationProbe };
    const listener = { host: options.host, port: options.port, identity, drain };
    const { app } = cleanUp.use(
      await startApi({ ...shared, ...listener, settings, dataDir, controlPlanes: { driver, system, workers } }),
    );
    if (plan.followsCustomResources) cleanUp.use(await startGitOps(app, { host, installer: unguarded, shares, log }));
  };
}
