import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** The processes whose working directory is `dir` or under it, as `{ pid, name }`. */
export function processesIn(dir) {
  return readdirSync('/proc')
    .filter((entry) => /^\d+$/.test(entry))
    .flatMap((pid) => {
      try {
        const name = readFileSync(`/proc/${pid}/comm`, 'utf8').trim();
        return readlinkSync(`/proc/${pid}/cwd`).startsWith(dir) ? [{ pid: Number(pid), name }] : [];
      } catch {
        // It has just ended.
        return [];
      }
    });
}
