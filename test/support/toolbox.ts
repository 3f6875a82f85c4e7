import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildImage } from '#libs/embedded/node/build-image';
import { ROOT } from '#setup/root';

export const TOOLBOX = 'vcm.test/toolbox:1';

/** An image of busybox, curl, node and kubectl, built once from this machine's own. */
export async function toolboxArchive() {
  const archive = join(ROOT, 'node_modules', '.cache', 'toolbox.tar');
  mkdirSync(dirname(archive), { recursive: true });
  if (!existsSync(archive)) {
    await buildImage(archive, { name: TOOLBOX, command: ['sh'], programs: ['curl', 'node', 'kubectl'] });
  }
  return archive;
}
