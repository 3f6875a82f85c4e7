import type { Disk, DiskUse } from './disk.ts';

const WORTH_BYTES = 16 * 2 ** 20;
// ext4 has usually done it by then.
const AFTER_MS = 10_000;

const excessOf = ({ allocated, used }: DiskUse): number => Math.max(0, allocated - used);

/**
 * Hands a disk's freed blocks back to the machine. ext4 does so itself, but skips it for good while a write waits for
 * room. They would count against the disk's share, and a disk that was full would stay full.
 */
export class Trimmer {
  /** What trimming does not free: the journal and the tables. */
  private overhead = 0;
  private dueAt: number | undefined;

  constructor(private readonly disk: Pick<Disk, 'measure' | 'trim'>) {}

  async trimIfDue(use: DiskUse): Promise<void> {
    const excess = excessOf(use);
    this.overhead = Math.min(this.overhead, excess);
    if (this.dueAt === Infinity) return;
    this.dueAt = excess - this.overhead < WORTH_BYTES ? undefined : (this.dueAt ?? Date.now() + AFTER_MS);
    if (this.dueAt === undefined || Date.now() < this.dueAt) return;
    this.dueAt = Infinity;
    let freed = 0;
    try {
      await this.disk.trim();
      freed = excess - excessOf(await this.disk.measure());
    } finally {
      if (freed < WORTH_BYTES) this.overhead = excess;
      this.dueAt = undefined;
    }
  }
}
