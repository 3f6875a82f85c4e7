import type { PlatformAuditQuery } from '#libs/contract/audit';
import type { AuditEvent, Prisma } from '../generated/client.ts';
import type { Connection } from '../postgres/connection.ts';

export type AuditEntry = Prisma.AuditEventCreateManyInput;

export class AuditEvents {
  constructor(private readonly db: Connection) {}

  async add(data: AuditEntry[]): Promise<void> {
    await this.db.prisma.auditEvent.createMany({ data });
  }

  /** Newest first, with one more than the limit. */
  page(
    { limit, after, since, until, ...filters }: PlatformAuditQuery,
    tenantId?: string,
  ): Promise<Omit<AuditEvent, 'tenantId'>[]> {
    return this.db.prisma.auditEvent.findMany({
      where: { ...filters, tenantId, at: { gte: since, lt: until }, id: after ? { lt: BigInt(after) } : undefined },
      omit: { tenantId: true },
      orderBy: { id: 'desc' },
      take: limit + 1,
    });
  }

  async removeOlderThan(days: number): Promise<void> {
    const at = { lt: new Date(this.db.clock.now() - days * 86_400_000) };
    await this.db.prisma.auditEvent.deleteMany({ where: { at } });
  }
}
