import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { announce, runStep } from './commands.js';
import { findMicromamba } from './micromamba.js';
import { CACHE_DIR, prefixOf } from './programs.js';

const COMPLETE = '.complete';

// Under a lock, since two set-ups may share the cache. A directory without the mark is of an install that was cut off.
const INSTALL = `[ -e "$1/${COMPLETE}" ] || {
  rm -rf "$1" && "$0" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "$2" && touch "$1/${COMPLETE}"
}`;

/** @type {(sets: import('./programs.js').ProgramSet[]) => Promise<void>} */
export const installPrograms = async (sets) => {
  const missing = sets.filter((set) => !existsSync(join(prefixOf(set), COMPLETE)));
  if (missing.length === 0) return;
  const micromamba = await findMicromamba();
  mkdirSync(CACHE_DIR, { recursive: true });
  for (const [index, set] of missing.entries()) {
    announce(
      `Installing ${set.name} ${set.version} from conda-forge into ${CACHE_DIR} (${index + 1} of ${missing.length})`,
    );
    const args = [
      join(CACHE_DIR, '.lock'),
      'sh',
      '-c',
      INSTALL,
      micromamba,
      prefixOf(set),
      `${set.name}=${set.version}`,
    ];
    runStep('flock', args, { env: { ...process.env, MAMBA_ROOT_PREFIX: join(CACHE_DIR, 'mamba') } });
  }
};
