import { addAmounts, type Amounts } from '#libs/contract/budgets';
import { keyOf, type KubeObject } from '#libs/kube/objects';
import type { AdmissionRequest } from '../agent/admission.ts';
import type { Session } from '../engine/session.ts';
import type { Watch } from '../engine/watches.ts';
import { budgetKey, changeInCost } from './cost.ts';

export interface Change<T> {
  wanted: T;
  current: T | undefined;
  credit?: Amounts;
  /** Called when a change that was refused may fit. */
  retry?: () => void;
}

/** Runs `write`, which must put its result into the watch's store, if the budget has room. Otherwise refuses. */
export function withinBudget<T extends KubeObject, Result>(
  { syncer: { ledger }, scope }: Session,
  watch: Watch<T>,
  { wanted, current, credit = {}, retry }: Change<T>,
  write: () => Promise<Result>,
): Promise<Result> {
  const demand = addAmounts(changeInCost(watch, current, wanted), credit, -1);
  return ledger.spend(scope.clusterId, budgetKey(watch, wanted), demand, write, retry);
}

/** For admission: keeps room for a change until its copy is written, so that requests at one time cannot share it. */
export function admitToBudget<T extends KubeObject>(
  session: Session,
  watch: Watch<T>,
  { dryRun, object }: AdmissionRequest<T>,
  wanted: T,
  demand: Amounts,
): void {
  const {
    syncer: { ledger },
    scope,
  } = session;
  if (dryRun) return ledger.requireRoom(scope.clusterId, demand);
  const key = keyOf(object.metadata);
  const awaitsCopy = (): boolean =>
    !session.signal.aborted && Boolean(session.watch(watch).get(key)) && !session.copies(watch).of(key);
  ledger.reserve(scope.clusterId, budgetKey(watch, wanted), demand, awaitsCopy);
}
