import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { announce, runStep } from './commands.ts';
import { findMicromamba } from './micromamba.ts';
import { CACHE_DIR, prefixOf, type ProgramSet } from './programs.ts';

const COMPLETE = '.complete';

// Under a lock, since two set-ups may share the cache. A directory without the mark is of an install that was cut off.
const INSTALL = `[ -e "$1/${COMPLETE}" ] || {
  rm -rf "$1" && "$0" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "$2" && touch "$1/${COMPLETE}"
}`;

export async function installPrograms(sets: ProgramSet[]): Promise<void> {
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
}
