import { addAmounts, type Amounts, type BudgetItem } from '#libs/contract/budgets';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import { budgetOf, quotaOf } from '#libs/db/cluster-record';
import { formatBytes } from '#libs/kube/quantity';
import { Refusal } from '#libs/translate/refusal';

const IN_BYTES: BudgetItem[] = ['memory', 'storage', 'configSize'];
const REVIEW_AFTER_MS = 200;
// Whatever still waits is tried again within this time, and then asks anew.
const FORGET_WAITER_MS = 60_000;

export interface Waiter {
  key: string;
  /** Called when there seems to be room. */
  retry: () => void;
}

interface Waiting extends Waiter {
  clusterId: string;
  demand: Amounts;
  since: number;
}

/** The words stay the same while use rises and falls, so that a waiting object's status is written once. */
function excess(demand: Amounts, used: Amounts, limits: Amounts, whose: string): string | undefined {
  const wanted = addAmounts(used, demand);
  const item = (Object.keys(demand) as BudgetItem[]).find(
    (each) => (demand[each] ?? 0) > 0 && (wanted[each] ?? 0) > (limits[each] ?? Infinity),
  );
  const show = (amount = 0): string => (item && IN_BYTES.includes(item) ? formatBytes(amount) : String(amount));
  return (
    item &&
    `Over ${whose} for ${item}: this needs ${show(demand[item])} more, and too much of the ${show(limits[item])} allowed is in use.`
  );
}

/** What each virtual cluster has in the super cluster, or is about to have, against its tenant's budget. */
export class Ledger {
  private readonly held = new Map<string, Amounts>();
  private readonly waiting = new Map<string, Waiting>();
  private review: NodeJS.Timeout | undefined;

  constructor(
    private readonly directory: ClusterDirectory,
    private readonly onChange: (clusterId: string) => void,
  ) {
    directory.onChange((id) => {
      if (!directory.get(id)) this.held.delete(id);
      this.reviewSoon();
    });
  }

  knows(clusterId: string): boolean {
    return this.held.has(clusterId);
  }

  usedBy(clusterId: string): Amounts {
    return this.held.get(clusterId) ?? {};
  }

  charge(clusterId: string, amounts: Amounts, sign = 1): void {
    if (!this.directory.get(clusterId) || !Object.values(amounts).some(Boolean)) return;
    this.held.set(clusterId, addAmounts(this.usedBy(clusterId), amounts, sign));
    this.onChange(clusterId);
    this.reviewSoon();
  }

  requireRoom(clusterId: string, demand: Amounts): void {
    const obstacle = this.obstacleTo(clusterId, demand);
    if (obstacle) throw new Refusal(obstacle);
  }

  /** Holds `demand` while `write` runs. By its end the copy that it wrote must have been charged. */
  async spend<T>(clusterId: string, demand: Amounts, write: () => Promise<T>, waiter?: Waiter): Promise<T> {
    const rises = Object.fromEntries(Object.entries(demand).filter(([, amount]) => amount > 0));
    if (Object.keys(rises).length === 0) return write();
    const obstacle = this.obstacleTo(clusterId, rises);
    if (obstacle && !waiter) throw new Refusal(obstacle);
    if (obstacle && waiter) {
      this.waiting.set(`${clusterId} ${waiter.key}`, { ...waiter, clusterId, demand: rises, since: Date.now() });
      throw new Refusal(`${obstacle} It goes ahead when there is room.`);
    }
    this.charge(clusterId, rises);
    return write().finally(() => this.charge(clusterId, rises, -1));
  }

  private obstacleTo(clusterId: string, demand: Amounts): string | undefined {
    const record = this.directory.get(clusterId);
    if (!record?.tenant) return undefined;
    let byTenant: Amounts = {};
    for (const id of this.directory.idsOf(record.tenantId)) byTenant = addAmounts(byTenant, this.usedBy(id));
    return (
      excess(demand, this.usedBy(clusterId), quotaOf(record), "the cluster's quota") ??
      excess(demand, byTenant, budgetOf(record.tenant), "the tenant's budget")
    );
  }

  private reviewSoon(): void {
    if (this.waiting.size > 0 && !this.review)
      this.review = setTimeout(() => this.retryThoseThatFit(), REVIEW_AFTER_MS).unref();
  }

  /** One freed place must not bring a thousand waiting pods to try for it. */
  private retryThoseThatFit(): void {
    this.review = undefined;
    const promised = new Map<string, Amounts>();
    for (const [key, { clusterId, demand, since, retry }] of this.waiting) {
      const together = addAmounts(promised.get(clusterId) ?? {}, demand);
      if (this.obstacleTo(clusterId, together) && Date.now() - since < FORGET_WAITER_MS) continue;
      promised.set(clusterId, together);
      this.waiting.delete(key);
      retry();
    }
    // Some of them may be gone by now, and leave their room to the next.
    if (promised.size > 0) this.reviewSoon();
  }
}
