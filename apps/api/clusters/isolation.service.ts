import { Injectable } from '@nestjs/common';
import { Database, type Transaction } from '#libs/db/database';
import type { TenantRecord } from '#libs/domain/tenant';
import { until } from '#libs/runtime/until';
import { Problem } from '../http/problem.ts';
import { Settings } from '../settings.ts';

const FIRST_PROBE_MS = 45_000;
const REMEDY = 'If all tenants trust each other, the operator can start vcm with --allow-open-network.';

/** The lock lasts as long as the transaction, so of two tenants that both would be the first, one is. */
export async function requireFirstTenant(transaction: Transaction, { id }: TenantRecord, fault: string): Promise<void> {
  await transaction.lock('first tenant');
  if (((await transaction.clusters.firstTenantId()) ?? id) === id) return;
  throw new Problem(
    409,
    `A second tenant gets no cluster until the super cluster is shown to enforce NetworkPolicy. ${fault} ${REMEDY}`,
  );
}

/** Whether the super cluster keeps tenants' pods apart, as the syncer's probe has found. */
@Injectable()
export class IsolationService {
  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
  ) {}

  /** Why it is not shown to, or undefined. */
  async fault(): Promise<string | undefined> {
    if (!this.settings.needsIsolationProbe) return undefined;
    const { isolation: verdict } = await this.database.installationRow.read();
    return verdict ? verdict.fault : 'The first probe has not ended yet.';
  }

  /** The same, but a tenant that would be refused waits for a first probe that is under way. */
  async faultFor({ id }: TenantRecord): Promise<string | undefined> {
    const { database, settings } = this;
    if (settings.needsIsolationProbe && ((await database.clusters.firstTenantId()) ?? id) !== id) {
      const patience = { timeoutMs: FIRST_PROBE_MS, intervalMs: 250 };
      await until('the probe', async () => (await database.installationRow.read()).isolation, patience).catch(
        () => undefined,
      );
    }
    return this.fault();
  }
}
