import { Injectable } from '@nestjs/common';
import { Database } from '#libs/db/database';
import type { Prisma, Tenant } from '#libs/db/generated/client';
import { readIsolation } from '#libs/db/isolation';
import { until } from '#libs/runtime/until';
import { Problem } from '../http/problem.ts';
import { Settings } from '../settings.ts';

const FIRST_PROBE_MS = 45_000;
const REMEDY = 'If all tenants trust each other, the operator can start vcm with --allow-open-network.';

const firstTenantId = async ({ cluster }: Prisma.TransactionClient): Promise<string | null | undefined> =>
  (
    await cluster.findFirst({
      where: { tenantId: { not: null } },
      orderBy: { createdAt: 'asc' },
      select: { tenantId: true },
    })
  )?.tenantId;

/** The lock lasts as long as the transaction, so of two tenants that both would be the first, one is. */
export async function requireFirstTenant(
  transaction: Prisma.TransactionClient,
  { id }: Tenant,
  fault: string,
): Promise<void> {
  await transaction.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('first tenant'))`;
  if (((await firstTenantId(transaction)) ?? id) === id) return;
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
    const verdict = await readIsolation(this.database);
    return verdict ? verdict.fault : 'The first probe has not ended yet.';
  }

  /** The same, but a tenant that would be refused waits for a first probe that is under way. */
  async faultFor({ id }: Tenant): Promise<string | undefined> {
    const { database, settings } = this;
    if (settings.needsIsolationProbe && ((await firstTenantId(database.prisma)) ?? id) !== id) {
      const patience = { timeoutMs: FIRST_PROBE_MS, intervalMs: 250 };
      await until('the probe', () => readIsolation(database), patience).catch(() => undefined);
    }
    return this.fault();
  }
}
