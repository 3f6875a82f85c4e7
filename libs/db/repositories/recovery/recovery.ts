import { nowIn, type Connection } from '../../postgres/connection.ts';
import { PLATFORM, recordOf } from './records.ts';
import { rollForward } from './roll-forward.ts';

/** The database's half of the records that the super cluster keeps of it. */
export class Recovery {
  constructor(private readonly db: Connection) {}

  /** How many batches of changes have been recorded. */
  async checkpoint(): Promise<number> {
    return (await this.db.prisma.installation.findFirstOrThrow({ select: { checkpoint: true } })).checkpoint;
  }

  oldestChanges(take: number): Promise<{ id: bigint; subject: string }[]> {
    return this.db.prisma.unrecordedChange.findMany({ orderBy: { id: 'asc' }, take });
  }

  /** Undefined for a subject that is gone. */
  recordOf(subject: string): Promise<object | undefined> {
    return recordOf(this.db.prisma, subject);
  }

  async markRecorded(changeIds: bigint[], checkpoint: number): Promise<void> {
    await this.db.prisma.unrecordedChange.deleteMany({ where: { id: { in: changeIds } } });
    await this.db.prisma.installation.updateMany({ data: { checkpoint } });
  }

  async noteEverything(): Promise<void> {
    await this.db.prisma.$executeRaw`
      INSERT INTO "UnrecordedChange" (subject)
      SELECT ${PLATFORM} UNION ALL SELECT 'tenant-' || id FROM "Tenant"
      UNION ALL SELECT 'cluster-' || id FROM "Cluster" UNION ALL SELECT 'snapshot-' || id FROM "Snapshot"`;
  }

  async rollForward(records: Map<string, unknown>, checkpoint: number): Promise<void> {
    await rollForward(this.db.prisma, records);
    await this.db.prisma.installation.updateMany({ data: { checkpoint, wentBackAt: nowIn(this.db) } });
  }

  /** Restoring a dump makes every table anew, under another oid. */
  async markAsChecked(): Promise<void> {
    await this.db.prisma
      .$executeRaw`UPDATE "Installation" SET "checkedTable" = tableoid::text WHERE "checkedTable" IS DISTINCT FROM tableoid::text`;
  }

  /** Whether this is a restored dump that no manager has compared with the records yet. */
  async isUncheckedDump(): Promise<boolean> {
    return (await this.db.prisma.$executeRaw`SELECT FROM "Installation" WHERE "checkedTable" <> tableoid::text`) > 0;
  }
}
