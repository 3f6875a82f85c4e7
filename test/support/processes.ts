import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

function processesWhere(isMeant) {
  return readdirSync('/proc')
    .filter((entry) => /^\d+$/.test(entry))
    .flatMap((pid) => {
      try {
        return isMeant(`/proc/${pid}`)
          ? [{ pid: Number(pid), name: readFileSync(`/proc/${pid}/comm`, 'utf8').trim() }]
          : [];
      } catch {
        // It has just ended.
        return [];
      }
    });
}

/** The processes whose working directory is `dir` or under it, as `{ pid, name }`. */
export const processesIn = (dir) => processesWhere((proc) => readlinkSync(`${proc}/cwd`).startsWith(dir));

export const processesOfContainer = (id) =>
  processesWhere((proc) => readFileSync(`${proc}/cgroup`, 'utf8').includes(id));
