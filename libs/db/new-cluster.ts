import { createClusterKeys } from '#libs/pki/cluster-keys';
import type { Database } from './database.ts';
import { newId } from './tokens.ts';

/** The row of a cluster that belongs to nobody yet. */
export async function newCluster(
  { sealer }: Database,
  versionName: string,
): Promise<{ id: string; name: string; versionName: string; keys: string }> {
  const id = newId();
  return { id, name: id, versionName, keys: sealer.seal(id, await createClusterKeys(id)) };
}
