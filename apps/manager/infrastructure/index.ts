import { obstacleToSleep } from '#libs/tenant/sleep-obstacles';
import type { Infrastructure } from '../lifecycle/infrastructure.ts';
import { claimOn } from './claims.ts';
import type { Context } from './context.ts';
import { provision } from './provision.ts';
import { hasLostData, loadSnapshot, writeSnapshot } from './snapshots.ts';
import { stopPods } from './stop-pods.ts';
import { removeFromSuperCluster } from './tear-down.ts';
import { reissueTokens } from './tokens.ts';

/** The lifecycle's effects, on a driver and a super cluster. */
export function createInfrastructure(context: Context): Infrastructure {
  const { driver, directory, stores, checkpoints } = context;
  return {
    prepare: (release) => driver.prepare(release),
    provision: (record) => provision(context, record),
    stop: (id) => driver.stop(id),
    destroy: (id) => driver.destroy(id),
    forget: (id) => driver.forget(id),
    obstacleToSleep: (record, order) => obstacleToSleep(directory, record, order),
    stopPods: (record) => stopPods(context, record),
    reissueTokens: (record) => reissueTokens(context, record),
    snapshotStore: stores.current,
    writeSnapshot: (record, snapshot, options) => writeSnapshot(context, record, snapshot, options),
    loadSnapshot: (record, snapshot) => loadSnapshot(context, record, snapshot),
    async removeSnapshot({ id, store }) {
      if (store) await (await stores.at(store)).remove(id);
    },
    hasLostData: (record) => hasLostData(context, record),
    claimOn: (record) => claimOn(context, record),
    removeFromSuperCluster: (record) => removeFromSuperCluster(context, record),
    saveCheckpoint: () => checkpoints.save(),
  };
}
