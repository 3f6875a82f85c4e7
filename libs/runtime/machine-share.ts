import { readFile } from 'node:fs/promises';
import { availableParallelism, totalmem } from 'node:os';
import { Cgroup } from './cgroup.ts';

/** The part of this machine that tenants' pods and control planes have together. The rest is for vcm, Postgres and the super cluster. */
export interface MachineShare {
  cgroup: Cgroup;
  /** The most that the pods may have, and the most that the control planes may. Neither can leave the other nothing. */
  memoryBytes: number;
  tasks: number;
}

const kernelSetting = async (name: string): Promise<number> =>
  Number(await readFile(`/proc/sys/kernel/${name}`, 'utf8'));

export async function openMachineShare(name: string): Promise<MachineShare> {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const memoryBytes = Math.max(memory / 2, memory - Math.max(2 ** 30, memory * 0.15));
  const tasks = Math.min(await kernelSetting('pid_max'), await kernelSetting('threads-max'));
  const cgroup = await Cgroup.create(name, undefined, {
    memoryBytes,
    tasks: Math.floor(tasks * 0.8),
    weight: 2 * availableParallelism(),
  });
  return { cgroup, memoryBytes: Math.floor(memoryBytes * 0.75), tasks: Math.floor(tasks / 2) };
}
