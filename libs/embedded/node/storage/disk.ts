import { existsSync } from 'node:fs';
import { mkdir, rename, rm, rmdir, stat, statfs, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { NODE_DIR } from '../isolation.ts';
import type { Sandbox } from '../sandbox.ts';

const BLOCK_BYTES = 4096;
// ext4 needs some blocks of its own to finish writes.
const LEAST_RESERVED_BLOCKS = 256;
// Its tables and its journal take less than this.
const withOverhead = (bytes: number): number => Math.ceil((bytes * 1.1) / 2 ** 20 + 32) * 2 ** 20;
const BYTES_PER_INODE = 16_384;

// $1 is the directory to mount it at. An image gets its name only once it is whole.
const MAKE = `set -e
rm -f "$1.draft"; truncate --size="$2" "$1.draft"; chmod 600 "$1.draft"
mkfs.ext4 -q -b ${BLOCK_BYTES} -i ${BYTES_PER_INODE} -m 0 "$1.draft"
mount -o loop "$1.draft" "$1"
trap 'umount "$1"' EXIT
rmdir "$1/lost+found"; chmod "$3" "$1"
[ ! -e "$1.plain" ] || cp --archive "$1.plain/." "$1"`;
const GROW = 'e2fsck -fp "$1.ext4"; [ $? -le 1 ] && truncate --size="$2" "$1.ext4" && resize2fs "$1.ext4"';
const MOUNT = 'mount -o loop,discard,noinit_itable "$1.ext4" "$1" && findmnt --noheadings --output SOURCE "$1"';

export interface DiskSize {
  /** What its files may take. */
  bytes: number;
  /** What that can be raised to while it is mounted. Growing a mounted ext4 needs a right that containers lack. */
  roomBytes: number;
}

export interface DiskUse {
  /** By its files. */
  used: number;
  /** Of the machine's disk. */
  allocated: number;
  free: number;
}

/**
 * A file system in a sparse file, mounted in the node alone. Quotas would not do: a directory's owner can leave those of
 * XFS and of btrfs.
 */
export class Disk {
  private reservedBlocks: number | undefined;

  private constructor(
    private readonly sandbox: Sandbox,
    private readonly name: string,
    private readonly device: string,
    public bytes: number,
  ) {}

  /** `name` is a path in the node's directory. Files that are there as a plain directory are moved into the disk. */
  static async mount(sandbox: Sandbox, name: string, { bytes, roomBytes }: DiskSize, mode: string): Promise<Disk> {
    const [path, inNode] = [join(sandbox.dir, name), join(NODE_DIR, name)];
    const sh = (script: string, size = 0): Promise<string> =>
      sandbox.run(['sh', '-c', script, 'sh', inNode, String(withOverhead(size)), mode]);
    const [image, plain] = [`${path}.ext4`, `${path}.plain`];
    if (!existsSync(image) && existsSync(path) && !existsSync(plain)) await rename(path, plain);
    await mkdir(path, { recursive: true });
    try {
      if (!existsSync(image)) {
        await sh(MAKE, Math.max(roomBytes, existsSync(plain) ? await roomFor(sandbox, `${inNode}.plain`) : 0));
        await rename(`${path}.draft`, image);
      } else if ((await stat(image)).size < withOverhead(bytes)) await sh(GROW, roomBytes);
      await rm(plain, { recursive: true, force: true });
      return new Disk(sandbox, name, basename((await sh(MOUNT)).trim()), bytes);
    } catch (error) {
      // Without its mount point, no pod takes an empty directory for its volume.
      await Promise.all([rmdir(path), rm(`${path}.draft`, { force: true })]);
      throw error;
    }
  }

  /** Whether it could hold this much without being mounted anew. */
  async hasRoomFor(bytes: number): Promise<boolean> {
    return (await stat(this.image)).size >= withOverhead(bytes);
  }

  async measure(): Promise<DiskUse> {
    const [{ blocks, bfree }, image] = await Promise.all([statfs(this.sandbox.pathTo(this.name)), stat(this.image)]);
    return { used: (blocks - bfree) * BLOCK_BYTES, free: bfree * BLOCK_BYTES, allocated: image.blocks * 512 };
  }

  /** Lets its files grow by `more`, within its size. Past that, a write fails as on a full disk. */
  async allow({ used, free }: DiskUse, more: number): Promise<void> {
    const allowed = Math.max(0, Math.min(more, this.bytes - used));
    const blocks = Math.max(LEAST_RESERVED_BLOCKS, Math.floor((free - allowed) / BLOCK_BYTES));
    if (blocks !== this.reservedBlocks)
      await writeFile(`/sys/fs/ext4/${this.device}/reserved_clusters`, String(blocks));
    this.reservedBlocks = blocks;
  }

  /** Frees, on the machine's disk, every block that no file uses. */
  async trim(): Promise<void> {
    await this.sandbox.run(['sh', '-c', 'sync --file-system "$1" && fstrim "$1"', 'sh', join(NODE_DIR, this.name)]);
  }

  async unmount(): Promise<void> {
    await this.sandbox.run(['umount', '--lazy', join(NODE_DIR, this.name)]);
  }

  private get image(): string {
    return join(this.sandbox.dir, `${this.name}.ext4`);
  }
}

/** A directory may well hold more than its claim asked for. */
async function roomFor(sandbox: Sandbox, dir: string): Promise<number> {
  const du = async (unit: string): Promise<number> =>
    Number.parseInt(await sandbox.run(['du', '--summarize', unit, dir]));
  return 1.25 * Math.max(await du('--block-size=1'), (await du('--inodes')) * BYTES_PER_INODE);
}

/** For a disk that is not mounted. */
export async function removeDisk({ dir }: Sandbox, name: string): Promise<void> {
  for (const suffix of ['', '.ext4', '.plain', '.draft'])
    await rm(join(dir, name + suffix), { recursive: true, force: true });
}
