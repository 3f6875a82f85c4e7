import type { Connection } from '../postgres/connection.ts';

/** The lines of the snapshots that are stored in the database. */
export class SnapshotParts {
  constructor(private readonly db: Connection) {}

  async add(snapshotId: string, index: number, text: string): Promise<void> {
    await this.db.prisma.snapshotPart.createMany({ data: { snapshotId, index, text } });
  }

  async read(snapshotId: string, index: number): Promise<string | undefined> {
    return (await this.db.prisma.snapshotPart.findUnique({ where: { snapshotId_index: { snapshotId, index } } }))?.text;
  }

  async removeAll(snapshotId: string): Promise<void> {
    await this.db.prisma.snapshotPart.deleteMany({ where: { snapshotId } });
  }
}
