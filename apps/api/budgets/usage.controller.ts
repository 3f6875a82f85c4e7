import { Controller, Get } from '@nestjs/common';
import { addAmounts, BUDGET_ITEMS, usage, type Amounts, type Budget, type Usage } from '#libs/contract/budgets';
import { budgetOf, quotaOf, type ClusterSummary } from '#libs/domain/cluster';
import { Database } from '#libs/db/database';
import { Granted, type Grant } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { LeftVolumes } from '#libs/tenant/left-volumes';

const NOTHING: Amounts = Object.fromEntries(BUDGET_ITEMS.map((item) => [item, 0]));

@Controller('v1/tenants/:tenant/usage')
export class UsageController {
  constructor(
    private readonly database: Database,
    private readonly leftVolumes: LeftVolumes,
  ) {}

  @Get()
  @Operation({ summary: "Read a tenant's use against its budget", needs: 'view', returns: usage })
  async getUsage(@Granted() { tenant }: Grant): Promise<Usage> {
    const rows = await this.database.prisma.cluster.findMany({
      where: { tenantId: tenant.id },
      select: { name: true, quota: true, template: { select: { spec: true } }, use: { select: { used: true } } },
      orderBy: { name: 'asc' },
    });
    const clusters = rows.map(({ name, use, ...limits }) => ({
      name,
      quota: quotaOf(limits as Pick<ClusterSummary, 'quota' | 'template'>),
      used: (use?.used ?? {}) as Amounts,
    }));
    const total = clusters.reduce((sum, { used }) => addAmounts(sum, used), {
      ...NOTHING,
      storage: this.leftVolumes.bytesOf(tenant.id),
    } as Amounts);
    return { budget: budgetOf(tenant), used: { ...total, clusters: clusters.length } as Budget, clusters };
  }
}
