import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildImage } from '#libs/embedded/node/build-image';
import { ROOT } from '#setup/root';

export const TOOLBOX = 'vcm.test/toolbox:1';

/** An image of busybox, curl and `more` of this machine's programs, built once. Large ones take seconds to load. */
export async function toolboxArchive(...more) {
  const archive = join(ROOT, 'node_modules', '.cache', `${['toolbox', 'curl', ...more].join('-')}.tar`);
  mkdirSync(dirname(archive), { recursive: true });
  if (!existsSync(archive)) {
    await buildImage(archive, { name: TOOLBOX, command: ['sh'], programs: ['curl', ...more] });
  }
  return archive;
}
