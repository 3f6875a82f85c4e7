import { z } from 'zod';
import { name } from './common.ts';
import { giveExample } from './examples.ts';
import { formatBytes } from './kube-quantity.ts';
import { cores, count, size } from './quantities.ts';

export const DEFAULT_BUDGET = {
  clusters: 20,
  cpu: 64,
  memory: 256 * 2 ** 30,
  gpus: 8,
  storage: 2 ** 40,
  pods: 5000,
  nodePorts: 50,
  loadBalancers: 10,
  namespaces: 500,
  objects: 20_000,
  configSize: 256 * 2 ** 20,
};

export type BudgetItem = keyof typeof DEFAULT_BUDGET;
export type Budget = Record<BudgetItem, number>;
export type Amounts = Partial<Budget>;

export const BUDGET_ITEMS = Object.keys(DEFAULT_BUDGET) as BudgetItem[];

const each = <Schema>(schema: Schema): Record<BudgetItem, Schema> =>
  Object.fromEntries(BUDGET_ITEMS.map((item) => [item, schema])) as Record<BudgetItem, Schema>;

export const budgetChange = z
  .strictObject({ ...each(count), cpu: cores, memory: size(), storage: size(), configSize: size(1024) })
  .partial();
export const quota = budgetChange.omit({ clusters: true });

export const budget = z.object(each(z.number()));
export const amounts = budget.partial();

export const usage = z.object({
  budget,
  used: budget,
  clusters: z.array(z.object({ name, quota: amounts, used: amounts })),
});
export type Usage = z.infer<typeof usage>;
const used = { cpu: 1.5, memory: 2 ** 30, pods: 3, namespaces: 2 };
giveExample(usage, {
  budget: DEFAULT_BUDGET,
  used: { ...each(0), ...used, clusters: 1 },
  clusters: [{ name: 'dev', quota: { cpu: 8 }, used }],
});

const IN_BYTES: BudgetItem[] = ['memory', 'storage', 'configSize'];

export const showAmount = (item: BudgetItem, amount = 0): string =>
  IN_BYTES.includes(item) ? formatBytes(amount) : String(amount);

/** `sign` is -1 to subtract. Rounded, so that thousandths of a core never drift. */
export function addAmounts(base: Amounts, change: Amounts, sign = 1): Amounts {
  const sum = { ...base };
  for (const item of Object.keys(change) as BudgetItem[]) {
    const value = (sum[item] ?? 0) + sign * (change[item] ?? 0);
    sum[item] = Number.isInteger(value) ? value : Math.round(value * 1e6) / 1e6;
  }
  return sum;
}

export function lowestOf<Base extends Amounts>(base: Base, other: Amounts = {}): Base {
  const lower = (Object.entries(other) as [BudgetItem, number][]).filter(
    ([item, amount]) => amount < (base[item] ?? Infinity),
  );
  return { ...base, ...Object.fromEntries(lower) };
}
