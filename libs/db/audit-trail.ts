import type { Logger } from '#libs/runtime/logger';
import type { Database } from './database.ts';
import { BatchedWriter } from './postgres/batched-writer.ts';
import { storable } from './postgres/storable.ts';
import type { AuditEntry } from './repositories/audit-events.ts';

const LONGEST_TEXT = 2000;

/** Who changed what. */
export class AuditTrail extends BatchedWriter<AuditEntry> {
  constructor({ auditEvents }: Database, log: Logger) {
    super({ what: 'audit entries', pauseMs: 250, write: (entries) => auditEvents.add(entries) }, log);
  }

  /** The query is left out: that of an exec holds its command, which may hold secrets. */
  record({ actor, path, detail, ...entry }: Omit<AuditEntry, 'at'>): void {
    const texts = {
      actor: storable(actor, LONGEST_TEXT),
      path: storable(path.replace(/\?.*/s, ''), LONGEST_TEXT),
      detail: detail && storable(detail, LONGEST_TEXT),
    };
    this.add({ ...entry, ...texts, at: new Date() });
  }
}
