import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describeError, UserError } from '#libs/runtime/errors';
import { run } from '#libs/runtime/run';

export const CONTAINERD_SOCKET = 'containerd.sock';

export const nodeDirIn = (superDir: string): string => join(superDir, 'node');

/** Busybox from this machine: every pod's sandbox, and the syncer's helper. So a node needs no registry. */
export const HELPER_IMAGE = 'vcm.local/helper:1';
export const HELPER_COMMAND = ['sh', '-c', 'sleep infinity & wait'];

// Through the working directory, since the socket's own path may be too long to connect to.
const CTR = ['ctr', '--address', `/proc/self/cwd/${CONTAINERD_SOCKET}`, '--connect-timeout=3s', '--namespace=k8s.io'];

export const ctr = (nodeDir: string, ...args: string[]): Promise<string> => run([...CTR, ...args], { cwd: nodeDir });

/** Loads an archive that `docker save` or a like tool wrote into the running node. Returns the names of its images. */
export async function loadImage(nodeDir: string, archive: string): Promise<string[]> {
  if (!existsSync(archive)) throw new UserError(`There is no file ${archive}.`);
  if (!existsSync(join(nodeDir, CONTAINERD_SOCKET))) {
    throw new UserError('This vcm has no embedded node. Only root gets one, and only without --super-kubeconfig.');
  }

  try {
    const output = await ctr(nodeDir, 'images', 'import', resolve(archive));
    return output.match(/(?<=^unpacking )\S+/gm) ?? [];
  } catch (error) {
    const cause = describeError(error);
    const remedy = cause.includes('failed to dial')
      ? 'Is vcm up running?'
      : 'It must be a plain tar, as docker save writes.';
    throw new UserError(`Cannot load ${archive}: ${cause}. ${remedy}`);
  }
}
