import type { Logger } from '#libs/runtime/logger';
import { BatchedWriter } from './postgres/batched-writer.ts';
import type { Database } from './database.ts';
import type { Prisma } from './generated/client.ts';
import { storable } from './postgres/storable.ts';

const PURGE_EVERY_MS = 3_600_000;
const LONGEST_TEXT = 2000;

export type AuditEntry = Prisma.AuditEventCreateManyInput;

/** Who changed what. Entries older than `days` are removed. */
export class AuditTrail extends BatchedWriter<AuditEntry> {
  private readonly purging: NodeJS.Timeout;

  constructor({ prisma }: Database, days: number, log: Logger) {
    super({ what: 'audit entries', pauseMs: 250, write: (data) => prisma.auditEvent.createMany({ data }) }, log);
    const purge = (): void => {
      const where = { at: { lt: new Date(Date.now() - days * 86_400_000) } };
      prisma.auditEvent.deleteMany({ where }).catch(() => log.warn('Cannot remove old audit entries yet'));
    };
    this.purging = setInterval(purge, PURGE_EVERY_MS).unref();
    purge();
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

  override [Symbol.asyncDispose](): Promise<void> {
    clearInterval(this.purging);
    return super[Symbol.asyncDispose]();
  }
}
