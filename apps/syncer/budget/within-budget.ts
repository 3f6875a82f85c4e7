import { addAmounts, type Amounts } from '#libs/contract/budgets';
import { keyOf, type KubeObject } from '#libs/kube/objects';
import { ONE_OBJECT } from '#libs/translate/costs';
import { originOf } from '#libs/translate/metadata';
import type { Session } from '../session.ts';
import type { Watch } from '../watches.ts';

/** What the syncer makes for its own purposes costs the tenant nothing. */
function costOf<T extends KubeObject>({ cost }: Watch<T>, copy: T | undefined): Amounts {
  return copy && originOf(copy) ? (cost?.(copy) ?? ONE_OBJECT) : {};
}

export function changeInCost<T extends KubeObject>(watch: Watch<T>, from: T | undefined, to: T | undefined): Amounts {
  return addAmounts(costOf(watch, to), costOf(watch, from), -1);
}

export interface Change<T> {
  wanted: T;
  current: T | undefined;
  /** Called when a change that was refused may fit. */
  retry?: () => void;
}

/** Runs `write`, which must put its result into the watch's store, if the budget has room. Otherwise refuses. */
export function withinBudget<T extends KubeObject, Result>(
  { syncer, scope }: Session,
  watch: Watch<T>,
  { wanted, current, retry }: Change<T>,
  write: () => Promise<Result>,
): Promise<Result> {
  const waiter = retry && { key: `${watch.resource.kind} ${keyOf(wanted.metadata)}`, retry };
  return syncer.ledger.spend(scope.clusterId, changeInCost(watch, current, wanted), write, waiter);
}
