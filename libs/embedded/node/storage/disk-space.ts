import { statfs } from 'node:fs/promises';
import { FairQueue, type Lane } from '#libs/kube/fair-queue';
import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { sharedRun } from '#libs/runtime/shared-run';
import type { Disk, DiskUse } from './disk.ts';
import { Trimmer } from './trimmer.ts';

// For Postgres, the etcds, snapshots, and the machine's own needs.
const KEPT_FREE = { bytes: 2 * 2 ** 30, mostOfDisk: 0.25 };
const EVERY_MS = 1000;

export interface DiskUser {
  /** Disks of one owner have one share. */
  owner: () => string;
  /** The most that the owner may have of the room that the others leave. */
  share: number;
}

/** How much more each disk of an owner may take. */
export function allowanceOf(uses: DiskUse[], share: number, spare: number): number {
  const held = uses.reduce((sum, { used, allocated }) => sum + Math.max(used, allocated), 0);
  return Math.max(0, share * (spare + held) - held) / uses.length;
}

/** The disks are sparse, and together may be larger than the machine's. This keeps them from filling it. */
export class DiskSpace implements AsyncDisposable {
  /** Resolves once each disk's limit fits the room that there is now. */
  readonly divide = sharedRun(() => this.divideNow());
  /** Free bytes that disks may still take. */
  spare = 0;
  private readonly disks = new Map<Disk, DiskUser & { trimmer: Trimmer }>();
  private readonly lane: Lane;

  constructor(
    private readonly dir: string,
    private readonly log: Logger,
  ) {
    this.lane = new FairQueue({ concurrency: 1, perLane: 1 }).lane({
      reconcile: (key) => this.divide().then(() => this.lane.addAfter(key, EVERY_MS)),
      onError: (error) => log.warn({ cause: describeError(error) }, "Cannot limit the node's disks"),
      longestRetryMs: EVERY_MS,
    });
    this.lane.add('all');
  }

  async totalBytes(): Promise<number> {
    const { blocks, bsize } = await statfs(this.dir);
    return blocks * bsize;
  }

  add(disk: Disk, user: DiskUser): void {
    this.disks.set(disk, { ...user, trimmer: new Trimmer(disk) });
  }

  /** Resolves once nothing more is written about the disk, whose device another may get next. */
  remove(disk: Disk): Promise<void> {
    this.disks.delete(disk);
    return this.divide();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.lane.close();
  }

  private async divideNow(): Promise<void> {
    const all = await Promise.all(
      this.disks.entries().map(async ([disk, user]) => ({ disk, user, use: await disk.measure() })),
    );
    // Not awaited: the limits must keep up meanwhile.
    for (const { user, use } of all)
      user.trimmer
        .trimIfDue(use)
        .catch((error: unknown) => this.log.warn({ cause: describeError(error) }, 'Cannot trim a disk'));
    const { bavail, blocks, bsize } = await statfs(this.dir);
    const unwritten = all.reduce((sum, { use }) => sum + Math.max(0, use.used - use.allocated), 0);
    this.spare = bavail * bsize - unwritten - Math.min(KEPT_FREE.bytes, blocks * bsize * KEPT_FREE.mostOfDisk);
    for (const owned of Map.groupBy(all, ({ user }) => user.owner()).values()) {
      const more = allowanceOf(
        owned.map(({ use }) => use),
        owned[0]?.user.share ?? 0,
        this.spare,
      );
      await Promise.all(owned.map(({ disk, use }) => disk.allow(use, more)));
    }
  }
}
