import { Controller, Get, Query } from '@nestjs/common';
import { auditEvent, auditQuery, platformAuditQuery } from '#libs/contract/audit';
import type { AuditEvent, AuditQuery, PlatformAuditQuery } from '#libs/contract/audit';
import { pageOf, type Page } from '#libs/contract/common';
import { AuditTrail } from '#libs/db/audit-trail';
import { Database } from '#libs/db/database';
import { Granted, type Grant } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { toPage } from '../http/paging.ts';

@Controller('v1')
export class AuditController {
  constructor(
    private readonly database: Database,
    private readonly audit: AuditTrail,
  ) {}

  @Get('tenants/:tenant/audit')
  @Operation({ summary: "Read a tenant's audit log, newest first", needs: 'admin', returns: pageOf(auditEvent) })
  listAuditEvents(
    @Granted() { tenant }: Grant,
    @Query({ schema: auditQuery }) query: AuditQuery,
  ): Promise<Page<AuditEvent>> {
    return this.list(query, tenant.id);
  }

  @Get('audit')
  @Operation({ summary: 'Read the whole audit log, newest first', needs: 'platform', returns: pageOf(auditEvent) })
  listAllAuditEvents(@Query({ schema: platformAuditQuery }) query: PlatformAuditQuery): Promise<Page<AuditEvent>> {
    return this.list(query);
  }

  private async list(
    { limit, after, since, until, ...filters }: PlatformAuditQuery,
    tenantId?: string,
  ): Promise<Page<AuditEvent>> {
    await this.audit.flush();
    const rows = await this.database.prisma.auditEvent.findMany({
      where: { ...filters, tenantId, at: { gte: since, lt: until }, id: after ? { lt: BigInt(after) } : undefined },
      omit: { tenantId: true },
      orderBy: { id: 'desc' },
      take: limit + 1,
    });
    const events = rows.map((row) => ({ ...row, id: String(row.id), at: row.at.toISOString() }));
    return toPage(events, { limit }, ({ id }) => id);
  }
}
