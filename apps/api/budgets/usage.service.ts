import { Injectable } from '@nestjs/common';
import { addAmounts, BUDGET_ITEMS, type Amounts, type Budget, type Usage } from '#libs/contract/budgets';
import { Database } from '#libs/db/database';
import { budgetOf, quotaOf } from '#libs/domain/budget';
import type { TenantRecord } from '#libs/domain/tenant';
import { LeftVolumes } from '#libs/tenant/left-volumes';

const NOTHING: Amounts = Object.fromEntries(BUDGET_ITEMS.map((item) => [item, 0]));

@Injectable()
export class UsageService {
  constructor(
    private readonly database: Database,
    private readonly leftVolumes: LeftVolumes,
  ) {}

  async of(tenant: TenantRecord): Promise<Usage> {
    const rows = await this.database.clusters.useOf(tenant.id);
    const clusters = rows.map(({ name, use, ...limits }) => ({ name, quota: quotaOf(limits), used: use?.used ?? {} }));
    const left: Amounts = { ...NOTHING, storage: this.leftVolumes.bytesOf(tenant.id) };
    const total = clusters.reduce((sum, { used }) => addAmounts(sum, used), left);
    return { budget: budgetOf(tenant), used: { ...total, clusters: clusters.length } as Budget, clusters };
  }
}
