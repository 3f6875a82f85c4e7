import { createClusterKeys } from '#libs/pki/cluster-keys';
import type { Database } from './database.ts';
import type { ClusterVersion } from './generated/client.ts';
import type { Release } from '#libs/domain/operation';
import { newId } from '#libs/domain/tokens';

/** The row of a cluster that belongs to nobody yet. */
export async function newCluster(
  { cipher }: Database,
  release: Release,
): Promise<Release & { id: string; name: string; keys: string }> {
  const id = newId();
  return { id, name: id, ...release, keys: cipher.encrypt(id, await createClusterKeys(id)) };
}

export const releaseOf = ({ name, release, source }: ClusterVersion): Release => ({
  versionName: name,
  release,
  source,
});

export const isSameRelease = (one: Release, other: Release): boolean =>
  one.release === other.release && one.source === other.source;
