import { availableParallelism } from 'node:os';
import type { Policy } from '#libs/domain/policy';
import { Cgroup, type Limits } from '#libs/runtime/cgroup';
import type { MachineShare } from '#libs/runtime/machine-share';

const MEMORY = { least: 2 ** 30, most: 8 * 2 ** 30 };
const MOST_CORES = 4;
const TASKS = 2000;

/** A cgroup for each control plane. Each has an equal claim on busy processors. */
export class PlaneLimits {
  private readonly cgroups = new Map<string, Cgroup>();

  private constructor(
    private readonly parent: Cgroup,
    private readonly limits: Limits,
  ) {}

  static async open(
    { cgroup, memoryBytes, tasks }: MachineShare,
    { memory, cpu }: Policy['controlPlaneLimits'],
  ): Promise<PlaneLimits> {
    const cores = availableParallelism();
    return new PlaneLimits(await Cgroup.create('control-planes', cgroup, { memoryBytes, tasks, weight: cores }), {
      memoryBytes: memory ?? Math.min(MEMORY.most, Math.max(MEMORY.least, memoryBytes / 3)),
      cores: cpu ?? Math.min(MOST_CORES, cores * 0.9),
      weight: cores,
      tasks: TASKS,
    });
  }

  /** Resolves to the start of a command line for the cluster's programs. */
  async confine(id: string): Promise<string[]> {
    const cgroup = await Cgroup.create(id, this.parent, this.limits);
    this.cgroups.set(id, cgroup);
    // Short of memory, the kernel then picks the largest of pods and control planes alike, and never Postgres.
    return [...cgroup.limiter(), 'choom', '--adjust=1000', '--'];
  }

  async release(id: string): Promise<void> {
    await this.cgroups.get(id)?.[Symbol.asyncDispose]();
    this.cgroups.delete(id);
  }
}
