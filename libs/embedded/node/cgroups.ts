import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rmdir, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';

/** The node's own cgroup in one of the machine's hierarchies. */
export interface Cgroup {
  type: string;
  mountPoint: string;
  options: string;
  path: string;
}

const UNIFIED_ROOT = '/sys/fs/cgroup';

/** Whether this is the only hierarchy, as on a machine with cgroup v2. */
export const isUnified = ({ type, mountPoint }: Cgroup): boolean => type === 'cgroup2' && mountPoint === UNIFIED_ROOT;

async function hierarchies(name: string): Promise<Cgroup[]> {
  const memberships = (await readFile('/proc/self/cgroup', 'utf8')).matchAll(/^\d+:([^:]*):(.*)$/gm).toArray();
  const mounts = (await readFile('/proc/self/mountinfo', 'utf8')).matchAll(
    /^(?:\S+ ){3}(\S+) (\/sys\/fs\/cgroup\S*) .* - (cgroup2?) \S+ (\S+)$/gm,
  );
  return mounts.toArray().map(([, root = '', mountPoint = '', type = '', options = '']) => {
    const [, , own = root] =
      memberships.find(([, list]) => options.split(',').includes(list?.split(',')[0] ?? '')) ?? [];
    // Under our own where that can be, so that our limits hold. In v2, a cgroup with processes cannot share out.
    return { type, mountPoint, options, path: join(mountPoint, relative(root, own), name) };
  });
}

/** A kubelet removes every pod cgroup that it does not know, so each node needs a tree of its own. */
export async function createCgroups(name: string): Promise<Cgroup[]> {
  const cgroups = await hierarchies(name);
  for (const { path, options } of cgroups) {
    await removeCgroup(path);
    await mkdir(path);
    // A new cpuset of v1 is empty, and takes no process.
    for (const file of options.split(',').includes('cpuset') ? ['cpuset.cpus', 'cpuset.mems'] : []) {
      await writeFile(join(path, file), await readFile(join(path, '..', file)));
    }
  }
  return cgroups;
}

/** Fails while a process is still in it. */
export async function removeCgroup(path: string): Promise<void> {
  if (!existsSync(path)) return;
  for (const entry of await readdir(path, { withFileTypes: true })) {
    if (entry.isDirectory()) await removeCgroup(join(path, entry.name));
  }
  await rmdir(path);
}
