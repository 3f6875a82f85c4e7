import { Controller, Get, Query } from '@nestjs/common';
import { auditEvent, auditQuery, platformAuditQuery } from '#libs/contract/audit';
import type { AuditEvent, AuditQuery, PlatformAuditQuery } from '#libs/contract/audit';
import { pageOf, type Page } from '#libs/contract/common';
import { Granted, type Grant } from '../auth/access.ts';
import { Operation } from '../http/operation.ts';
import { AuditService } from './audit.service.ts';

@Controller('v1')
export class AuditController {
  constructor(private readonly audit: AuditService) {}

  @Get('tenants/:tenant/audit')
  @Operation({ summary: "Read a tenant's audit log, newest first", needs: 'admin', returns: pageOf(auditEvent) })
  listAuditEvents(
    @Granted() { tenant }: Grant,
    @Query({ schema: auditQuery }) query: AuditQuery,
  ): Promise<Page<AuditEvent>> {
    return this.audit.list(query, tenant.id);
  }

  @Get('audit')
  @Operation({ summary: 'Read the whole audit log, newest first', needs: 'platform', returns: pageOf(auditEvent) })
  listAllAuditEvents(@Query({ schema: platformAuditQuery }) query: PlatformAuditQuery): Promise<Page<AuditEvent>> {
    return this.audit.list(query);
  }
}
