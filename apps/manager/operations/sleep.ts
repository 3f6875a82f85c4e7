import { hasSyncerStopped } from '#libs/domain/conditions';
import { canTakeRequests } from '#libs/domain/lifecycle';
import { done, failed, wait, type StepWork } from './step.ts';

// The control plane goes last, so that pods have their DNS and API server while they shut down.

const LOOK_AGAIN_MS = 1000;

export const checkWorkloads: StepWork = async ({ infrastructure }, record) => {
  const { sleep: order, conditions } = record;
  if (!order) return failed('The cluster was woken.');
  // Only a cluster that is up can say what would be lost.
  if (!(order.stopWorkloads && order.force)) {
    await infrastructure.provision(record);
    if (!canTakeRequests(record)) return wait();
  }
  if (!hasSyncerStopped(conditions)) return wait();
  const sleepObstacle = await infrastructure.obstacleToSleep(record, order);
  return sleepObstacle ? failed(sleepObstacle, { cluster: { sleepObstacle } }) : done();
};

export const stopPods: StepWork = async ({ infrastructure }, record) =>
  !record.sleep?.stopWorkloads || (await infrastructure.stopPods(record)) ? done() : wait(LOOK_AGAIN_MS);

export const stopControlPlane: StepWork = async ({ infrastructure }, { id }) => {
  await infrastructure.stop(id);
  return done({ cluster: { stopped: { status: false, reason: 'Asleep' } } });
};
