import { Injectable } from '@nestjs/common';
import type { AuditEvent, PlatformAuditQuery } from '#libs/contract/audit';
import type { Page } from '#libs/contract/common';
import { AuditTrail } from '#libs/db/audit-trail';
import { Database } from '#libs/db/database';
import { toPage } from '../http/paging.ts';

@Injectable()
export class AuditService {
  constructor(
    private readonly database: Database,
    private readonly trail: AuditTrail,
  ) {}

  async list(query: PlatformAuditQuery, tenantId?: string): Promise<Page<AuditEvent>> {
    await this.trail.flush();
    const rows = await this.database.auditEvents.page(query, tenantId);
    const events = rows.map((row) => ({ ...row, id: String(row.id), at: row.at.toISOString() }));
    return toPage(events, query, ({ id }) => id);
  }
}
