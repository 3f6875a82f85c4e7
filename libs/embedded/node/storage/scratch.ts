import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { NODE_DIR } from '../isolation.ts';
import type { Sandbox } from '../sandbox.ts';
import type { DiskSpace } from './disk-space.ts';
import { Disk } from './disk.ts';

export const SCRATCH = 'scratch';
// Not the records of containerd and the kubelet, which they must be able to write in order to remove a pod.
const DIRS = {
  images: 'containerd/io.containerd.content.v1.content',
  layers: 'containerd/io.containerd.snapshotter.v1.overlayfs/snapshots',
  pods: 'kubelet/pods',
  logs: 'pod-logs',
};
const LARGEST_BYTES = 100 * 2 ** 30;

/** Puts all that pods can write without a claim on one disk. */
export async function mountScratch(sandbox: Sandbox, space: DiskSpace): Promise<void> {
  const { dir } = sandbox;
  if (!existsSync(join(dir, `${SCRATCH}.ext4`))) {
    await mkdir(join(dir, `${SCRATCH}.plain`), { recursive: true });
    for (const [name, path] of Object.entries(DIRS))
      if (existsSync(join(dir, path))) await rename(join(dir, path), join(dir, `${SCRATCH}.plain`, name));
  }
  const bytes = Math.min(LARGEST_BYTES, await space.totalBytes());
  space.add(await Disk.mount(sandbox, SCRATCH, { bytes, roomBytes: bytes }, '755'), {
    owner: () => SCRATCH,
    share: 0.75,
  });
  await space.divide();
  const binds = Object.entries(DIRS).map(
    ([name, path]) => `mkdir -p ${SCRATCH}/${name} ${path}; mount --bind ${SCRATCH}/${name} ${path}`,
  );
  await sandbox.run(['sh', '-ec', [`cd ${NODE_DIR}`, ...binds].join('\n')]);
}
