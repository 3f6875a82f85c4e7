import { PendingSnapshots } from '#libs/db/snapshots';
import type { KubeClient } from '#libs/kube/client';
import { ChangesService } from './clusters/changes.service.ts';
import { ClustersService } from './clusters/clusters.service.ts';
import { PutService } from './clusters/put.service.ts';
import { seedVersions, VersionsService } from './clusters/versions.service.ts';
import type { ControlPlanes } from './control-planes.ts';
import { startGitOps } from './gitops/start-gitops.ts';
import { KubeconfigsService } from './kubeconfigs/kubeconfigs.service.ts';
import type { ReconcilerOptions } from './reconciler/context.ts';
import { startReconciler } from './reconciler/start-reconciler.ts';
import { startApi, type ApiOptions } from './start-api.ts';
import { LeftVolumes } from './tenants/left-volumes.ts';

export interface ManagerOptions extends Omit<ReconcilerOptions, 'pendingSnapshots' | 'leftVolumes'> {
  api: Pick<ApiOptions, 'settings' | 'host' | 'port' | 'identity' | 'drain' | 'dataDir'>;
  activity: ApiOptions['activity'];
  workers: ControlPlanes['workers'];
  /** Turns the custom resources on. This client installs them, which needs no lease. */
  gitOpsInstaller?: KubeClient;
}

/** The reconciler, the REST API and, if asked for, the custom resources. */
export async function startManager({
  api,
  workers,
  gitOpsInstaller,
  ...given
}: ManagerOptions): Promise<AsyncDisposable> {
  const { database, driver, system, shares, log } = given;
  await using cleanUp = new AsyncDisposableStack();
  await seedVersions(database);
  const options = {
    ...given,
    leftVolumes: cleanUp.use(new LeftVolumes(given.host)),
    pendingSnapshots: cleanUp.adopt(await PendingSnapshots.open(database), (opened) => opened.close()),
  };
  cleanUp.use(startReconciler(options));
  const { app } = cleanUp.use(await startApi({ ...options, ...api, controlPlanes: { driver, system, workers } }));
  if (gitOpsInstaller) {
    const services = {
      ...options,
      clusters: app.get(ClustersService),
      changes: app.get(ChangesService),
      documents: app.get(PutService),
      kubeconfigs: app.get(KubeconfigsService),
      versions: app.get(VersionsService),
    };
    cleanUp.use(await startGitOps(services, gitOpsInstaller, shares, log));
  }
  return cleanUp.move();
}
