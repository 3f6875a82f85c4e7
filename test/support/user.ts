import { chownSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CACHE_DIR } from '#setup/programs';
import { ROOT } from '#setup/root';

const NOBODY = 65_534;
// That user cannot write to root's cache.
const COMPILED = join(ROOT, 'node_modules', '.cache', 'compiled-for-nobody');
const quoted = (path) => `'${path.replaceAll("'", "'\\''")}'`;

/** The outermost directory on the way to `path` that others may not enter. */
function closedOnTheWayTo(path) {
  if (path === '/') return undefined;
  return closedOnTheWayTo(dirname(path)) ?? (statSync(path).mode & 1 ? undefined : path);
}

/** Shell lines that cover the closed directories, and put the contents of `paths` back where they were. */
function opening(paths) {
  const hidden = paths.filter(closedOnTheWayTo);
  const restore = (path, index) =>
    readdirSync(path, { withFileTypes: true }).map((entry) => {
      const [from, to] = [quoted(`/proc/self/fd/${index + 3}/${entry.name}`), quoted(join(path, entry.name))];
      return `${entry.isDirectory() ? 'mkdir -p' : 'install -D /dev/null'} ${to}; mount --no-canonicalize --bind ${from} ${to}`;
    });
  return [
    ...hidden.map((path, index) => `exec ${index + 3}<${quoted(path)}`),
    ...[...new Set(hidden.map(closedOnTheWayTo))].map((dir) => `mount -t tmpfs -o mode=755 tmpfs ${quoted(dir)}`),
    ...hidden.flatMap(restore),
  ];
}

/** Root's checkout and cache may be closed to others, so they are opened in a mount namespace of the command's own. */
export function asOrdinaryUser(command, home) {
  if (process.getuid() !== 0) return command;
  mkdirSync(COMPILED, { recursive: true });
  for (const dir of [home, COMPILED]) chownSync(dir, NOBODY, NOBODY);
  const script = ['set -e', ...opening([resolve(ROOT), CACHE_DIR]), 'exec "$@"'].join('\n');
  const asNobody = ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups', '--pdeathsig=KILL'];
  const settings = ['env', `HOME=${home}`, `VCM_CACHE_DIR=${CACHE_DIR}`, `NODE_COMPILE_CACHE=${COMPILED}`];
  return ['unshare', '--mount', 'sh', '-c', script, 'sh', ...asNobody, ...settings, ...command];
}
