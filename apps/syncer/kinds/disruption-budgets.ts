import { DISRUPTION_BUDGETS } from '#libs/kube/resources';
import { translateDisruptionBudget } from '#libs/translate/disruption-budget';
import { copiedKind } from '../engine/copied-kind.ts';

/** The virtual cluster guards its own evictions. The copy makes a drain of the real node respect the budget too. */
export const disruptionBudgets = copiedKind({ resource: DISRUPTION_BUDGETS }, ({ scope }) => ({
  translate: (source) => translateDisruptionBudget(source, scope),
}));
