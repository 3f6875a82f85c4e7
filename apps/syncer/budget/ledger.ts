import { addAmounts, type Amounts, type BudgetItem, showAmount } from '#libs/contract/budgets';
import type { ClusterDirectory } from '#libs/db/cluster-directory';
import { budgetOf, quotaOf } from '#libs/domain/budget';
import type { Volume } from '#libs/kube/objects';
import { SYSTEM_CLOCK, type Clock } from '#libs/runtime/clock';
import { Refusal } from '#libs/translate/refusal';
import { clusterOfVolume, holderOf, isRetained, volumeSize } from '#libs/translate/storage/volume';

// For a request that its API server may yet refuse.
const RESERVED_FOR_MS = 10_000;
const REVIEW_AFTER_MS = 200;
// Whatever still waits is tried again within this time, and then asks again.
const FORGET_WAITER_MS = 60_000;

interface Waiting {
  /** Called when there seems to be room. */
  retry: () => void;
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
  return (
    item &&
    `Over ${whose} for ${item}: this needs ${showAmount(item, demand[item])} more, and too much of the ${showAmount(item, limits[item])} allowed is in use.`
  );
}

const risesIn = (demand: Amounts): Amounts =>
  Object.fromEntries(Object.entries(demand).filter(([, amount]) => amount > 0));

/** What each virtual cluster has in the super cluster, or is about to have, against its tenant's budget. */
export class Ledger {
  private readonly held = new Map<string, Amounts>();
  private readonly waiting = new Map<string, Waiting>();
  private readonly reserved = new Map<string, { amounts: Amounts; expiry?: AbortController }>();
  /** By tenant: the bytes of the volumes that its deleted clusters have left. */
  private readonly left = new Map<string, number>();
  private isReviewDue = false;

  constructor(
    private readonly directory: ClusterDirectory,
    private readonly onChange: (clusterId: string) => void,
    private readonly clock: Clock = SYSTEM_CLOCK,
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

  /** A volume counts by itself while it has no claim. */
  chargeVolume(volume: Volume | undefined, sign: number): void {
    const holder = volume && isRetained(volume) && holderOf(volume);
    if (!holder) return;
    if (holder === clusterOfVolume(volume)) return this.charge(holder, { storage: volumeSize(volume) }, sign);
    this.left.set(holder, (this.left.get(holder) ?? 0) + sign * volumeSize(volume));
    this.reviewSoon();
  }

  /** Holds `demand` until it is released, or for a few seconds after `isStillNeeded` stops holding. */
  reserve(clusterId: string, key: string, demand: Amounts, isStillNeeded: () => boolean): void {
    const amounts = risesIn(demand);
    if (Object.keys(amounts).length === 0) return;
    this.release(clusterId, key);
    this.requireRoom(clusterId, amounts);
    this.charge(clusterId, amounts);
    const expiry = new AbortController();
    this.reserved.set(`${clusterId} ${key}`, { amounts, expiry });
    const { signal } = expiry;
    const check = (): void => {
      if (signal.aborted) return;
      if (isStillNeeded()) this.after(RESERVED_FOR_MS, check, signal);
      else this.release(clusterId, key);
    };
    this.after(RESERVED_FOR_MS, check, signal);
  }

  release(clusterId: string, key: string): void {
    const reservation = this.reserved.get(`${clusterId} ${key}`);
    if (!reservation) return;
    this.reserved.delete(`${clusterId} ${key}`);
    reservation.expiry?.abort();
    this.charge(clusterId, reservation.amounts, -1);
  }

  requireRoom(clusterId: string, demand: Amounts): void {
    const obstacle = this.obstacleTo(clusterId, demand);
    if (obstacle) throw new Refusal(obstacle);
  }

  /** Holds `demand` while `write` runs. By its end the copy that it wrote must have been charged. */
  async spend<T>(
    clusterId: string,
    key: string,
    demand: Amounts,
    write: () => Promise<T>,
    retry?: () => void,
  ): Promise<T> {
    const [rises, entry] = [risesIn(demand), `${clusterId} ${key}`];
    if (Object.keys(rises).length === 0) return write();
    // What admission has reserved is granted already.
    const obstacle = this.obstacleTo(
      clusterId,
      risesIn(addAmounts(rises, this.reserved.get(entry)?.amounts ?? {}, -1)),
    );
    if (obstacle && !retry) throw new Refusal(obstacle);
    if (obstacle && retry) {
      this.waiting.set(entry, { retry, clusterId, demand: rises, since: this.clock.now() });
      throw new Refusal(`${obstacle} It goes ahead when there is room.`);
    }
    this.release(clusterId, key);
    this.charge(clusterId, rises);
    this.reserved.set(entry, { amounts: rises });
    return write().finally(() => this.release(clusterId, key));
  }

  private obstacleTo(clusterId: string, demand: Amounts): string | undefined {
    const record = this.directory.get(clusterId);
    if (!record?.tenant) return undefined;
    let byTenant: Amounts = { storage: this.left.get(record.tenantId ?? '') };
    for (const id of this.directory.idsOf(record.tenantId)) byTenant = addAmounts(byTenant, this.usedBy(id));
    return (
      excess(demand, this.usedBy(clusterId), quotaOf(record), "the cluster's quota") ??
      excess(demand, byTenant, budgetOf(record.tenant), "the tenant's budget")
    );
  }

  private reviewSoon(): void {
    if (this.waiting.size === 0 || this.isReviewDue) return;
    this.isReviewDue = true;
    this.after(REVIEW_AFTER_MS, () => this.retryThoseThatFit());
  }

  private after(delayMs: number, work: () => void, signal?: AbortSignal): void {
    this.clock.sleep(delayMs, { signal, ref: false }).then(work, () => undefined);
  }

  /** One freed place must not bring a thousand waiting pods to try for it. */
  private retryThoseThatFit(): void {
    this.isReviewDue = false;
    const promised = new Map<string, Amounts>();
    for (const [key, { clusterId, demand, since, retry }] of this.waiting) {
      const together = addAmounts(promised.get(clusterId) ?? {}, demand);
      if (this.obstacleTo(clusterId, together) && this.clock.now() - since < FORGET_WAITER_MS) continue;
      promised.set(clusterId, together);
      this.waiting.delete(key);
      retry();
    }
    // Some of them may be gone by now, and leave their room to the next.
    if (promised.size > 0) this.reviewSoon();
  }
}
