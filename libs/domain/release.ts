/** Which Kubernetes a cluster runs. */
export type Release = { versionName: string; release: string; source: string | null };

/** A minor release on offer. */
export interface VersionRecord {
  name: string;
  release: string;
  source: string | null;
  /** By a ClusterVersion in the super cluster. */
  isOwned: boolean;
  isDefault: boolean;
  poolSize: number;
  applied: string[];
}

export const releaseOf = ({ name, release, source }: VersionRecord): Release => ({
  versionName: name,
  release,
  source,
});

export const isSameRelease = (one: Release, other: Release): boolean =>
  one.release === other.release && one.source === other.source;
