import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rmdir, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { until } from './until.ts';

/** A cgroup's place in one of the machine's hierarchies. */
export interface Hierarchy {
  type: string;
  mountPoint: string;
  options: string;
  path: string;
}

export interface Limits {
  memoryBytes?: number;
  cores?: number;
  /** Its claim on busy processors, against that of one process. */
  weight?: number;
  tasks?: number;
}

const UNIFIED_ROOT = '/sys/fs/cgroup';
const PERIOD_MICROSECONDS = 100_000;

// Its arguments: the files by which to join cgroups, "--", and a command.
const JOIN = 'while [ "$1" != -- ]; do echo 0 >"$1" || exit; shift; done; shift; exec "$@"';

/** Whether this is the only hierarchy, as on a machine with cgroup v2. */
export const isUnified = ({ type, mountPoint }: Hierarchy): boolean =>
  type === 'cgroup2' && mountPoint === UNIFIED_ROOT;

const controls = ({ options }: Hierarchy, controller: string): boolean => options.split(',').includes(controller);

async function ownHierarchies(): Promise<Hierarchy[]> {
  const memberships = (await readFile('/proc/self/cgroup', 'utf8')).matchAll(/^\d+:([^:]*):(.*)$/gm).toArray();
  const mounts = (await readFile('/proc/self/mountinfo', 'utf8')).matchAll(
    /^(?:\S+ ){3}(\S+) (\/sys\/fs\/cgroup\S*) .* - (cgroup2?) \S+ (\S+)$/gm,
  );
  return mounts.toArray().map(([, root = '', mountPoint = '', type = '', options = '']) => {
    const [, , own = root] =
      memberships.find(([, list]) => options.split(',').includes(list?.split(',')[0] ?? '')) ?? [];
    // Under our own where that can be, so that our limits hold. In v2, a cgroup with processes cannot share out.
    return { type, mountPoint, options, path: join(mountPoint, relative(root, own)) };
  });
}

/** Fails while a process is still in it. */
async function remove(path: string): Promise<void> {
  if (!existsSync(path)) return;
  for (const entry of await readdir(path, { withFileTypes: true }))
    if (entry.isDirectory()) await remove(join(path, entry.name));
  await rmdir(path);
}

/** The value of each file, which is named after its controller. */
function filesFor(
  { memoryBytes, cores, weight, tasks }: Limits,
  isV2: boolean,
): Record<string, number | string | undefined> {
  const quota = cores && Math.round(cores * PERIOD_MICROSECONDS);
  const memory = memoryBytes && Math.round(memoryBytes);
  return isV2
    ? {
        'memory.max': memory,
        'cpu.max': quota && `${quota} ${PERIOD_MICROSECONDS}`,
        'cpu.weight': weight && Math.min(weight * 100, 10_000),
        'pids.max': tasks,
      }
    : {
        'memory.limit_in_bytes': memory,
        'cpu.cfs_quota_us': quota,
        'cpu.shares': weight && weight * 1024,
        'pids.max': tasks,
      };
}

/** One group of processes, under cgroup v1 or v2. Only root can make one. */
export class Cgroup implements AsyncDisposable {
  private constructor(readonly hierarchies: Hierarchy[]) {}

  /** One that a killed run has left is recreated. Without a `parent`, it is below this process's own. */
  static async create(name: string, parent?: Cgroup, limits: Limits = {}): Promise<Cgroup> {
    await parent?.shareOutControllers();
    const above = parent?.hierarchies ?? (await ownHierarchies());
    const cgroup = new Cgroup(above.map((hierarchy) => ({ ...hierarchy, path: join(hierarchy.path, name) })));
    await cgroup[Symbol.asyncDispose]();
    for (const hierarchy of cgroup.hierarchies) {
      const { path } = hierarchy;
      await mkdir(path);
      // A new cpuset of v1 is empty, and takes no process.
      for (const file of controls(hierarchy, 'cpuset') ? ['cpuset.cpus', 'cpuset.mems'] : [])
        await writeFile(join(path, file), await readFile(join(path, '..', file)));
      for (const [file, value] of Object.entries(filesFor(limits, isUnified(hierarchy))))
        if (value && existsSync(join(path, file))) await writeFile(join(path, file), String(value));
    }
    return cgroup;
  }

  /** The start of a command line that runs the rest in it. Under v2, a `leaf` is a cgroup within it. */
  launcher(leaf = '', hierarchies = this.hierarchies): string[] {
    // A thread that moves itself does not stop every fork on the machine, as moving a process does.
    const files = hierarchies.map((each) =>
      join(each.path, isUnified(each) ? leaf : '', each.type === 'cgroup2' ? 'cgroup.procs' : 'tasks'),
    );
    return ['sh', '-c', JOIN, 'sh', ...files, '--'];
  }

  /** The same for the hierarchies that have limits, which is quicker. */
  limiter(): string[] {
    return this.launcher(
      '',
      this.hierarchies.filter(
        (each) => isUnified(each) || ['memory', 'cpu', 'pids'].some((name) => controls(each, name)),
      ),
    );
  }

  /** In v2, it must have no process of its own for this. */
  async shareOutControllers(): Promise<void> {
    for (const { path } of this.hierarchies.filter(isUnified)) {
      const controllers = await readFile(join(path, 'cgroup.controllers'), 'utf8');
      await writeFile(join(path, 'cgroup.subtree_control'), controllers.replace(/\w+/g, '+$&'));
    }
  }

  /** Processes that were killed take a moment to leave it. */
  async [Symbol.asyncDispose](): Promise<void> {
    const removeAll = (): Promise<unknown> => Promise.all(this.hierarchies.map(({ path }) => remove(path)));
    await until('the processes of a cgroup to end', removeAll, { timeoutMs: 20_000, intervalMs: 10 });
  }
}
