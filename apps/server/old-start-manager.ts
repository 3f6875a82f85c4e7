import { PendingSnapshots } from '#libs/db/snapshots';
import type { KubeClient } from '#libs/kube/client';
import { ChangesService } from '#apps/api/clusters/changes.service';
import { ClustersService } from '#apps/api/clusters/clusters.service';
import { PutService } from '#apps/api/clusters/put.service';
import { seedVersions, VersionsService } from '#apps/api/versions/versions.service';
import type { ControlPlanes } from '#apps/api/control-planes';
import { startGitOps } from '#apps/api/gitops/start-gitops';
import { KubeconfigsService } from '#apps/api/kubeconfigs/kubeconfigs.service';
import type { ReconcilerOptions } from '#apps/manager/lifecycle/context';
import { startReconciler } from '#apps/manager/start-reconciler';
import { startApi, type ApiOptions } from '#apps/api/start-api';
import { LeftVolumes } from '#libs/tenant/left-volumes';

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
