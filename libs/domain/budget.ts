import { DEFAULT_BUDGET, lowestOf, type Amounts, type Budget } from '#libs/contract/budgets';

export const budgetOf = ({ budget }: { budget: Amounts }): Budget => ({ ...DEFAULT_BUDGET, ...budget });

/** A cluster's own and its template's, whichever is lower. */
export const quotaOf = ({
  quota,
  template,
}: {
  quota: Amounts;
  template: { spec: { quota?: Amounts } } | null;
}): Amounts => lowestOf(quota, template?.spec.quota);
