import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { readIfPresent, writePrivateFile } from '#libs/runtime/files';

export const DEFAULT_DATA_DIR = join(process.env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'vcm');
export const CONFIG_DIR = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'vcm');
const LAST_STARTED = join(CONFIG_DIR, 'last-started');

export const DEFAULT_HELPER_IMAGE = 'busybox:1.37';

/** The super cluster that an instance last ran on. */
export interface SuperAccess {
  kubeconfig: string;
  helperImage: string;
}

/** Where things are in a data directory. */
export function layoutOf(
  dataDir: string,
): Record<
  | 'lock'
  | 'masterKey'
  | 'installation'
  | 'address'
  | 'superAccess'
  | 'token'
  | 'postgres'
  | 'superCluster'
  | 'snapshots'
  | 'clusters',
  string
> {
  return {
    lock: join(dataDir, 'lock'),
    masterKey: join(dataDir, 'encryption-key'),
    installation: join(dataDir, 'installation'),
    address: join(dataDir, 'address'),
    superAccess: join(dataDir, 'super-access.json'),
    token: join(dataDir, 'admin-token'),
    postgres: join(dataDir, 'postgres'),
    superCluster: join(dataDir, 'super'),
    snapshots: join(dataDir, 'snapshots'),
    clusters: join(dataDir, 'clusters'),
  };
}

export const readValue = async (path: string): Promise<string | undefined> => (await readIfPresent(path))?.trim();

/** Leaves word for the client commands of how to find this instance. */
export async function advertiseInstance(dataDir: string, address: string, superAccess: SuperAccess): Promise<void> {
  await writePrivateFile(layoutOf(dataDir).superAccess, JSON.stringify(superAccess));
  await writePrivateFile(layoutOf(dataDir).address, `${address}\n`);
  // A service's account may have no home to write in. --data-dir still finds the instance then.
  await writePrivateFile(LAST_STARTED, `${dataDir}\n`).catch(() => undefined);
}

/** The data directory that was asked for, or else that of the instance which this user started last. */
export async function findDataDir(given: string | undefined): Promise<string> {
  return resolve(given ?? (await readValue(LAST_STARTED)) ?? DEFAULT_DATA_DIR);
}
