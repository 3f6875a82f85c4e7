import type { UpdateCluster } from '#libs/contract/clusters';
import type { Role } from '#libs/contract/common';
import { minorOf } from '#libs/contract/versions';
import { snapshotPolicyOf, wantedReleaseOf, type ClusterRecord, type ClusterSummary } from '#libs/domain/cluster';
import { equivalent } from '#libs/domain/compare';
import type { Release } from '#libs/domain/release';
import type { TenantRecord } from '#libs/domain/tenant';
import type { Principal } from '../auth/access.ts';
import { etagOf } from '../http/preconditions.ts';
import { Problem } from '../http/problem.ts';

/** Who asks for a change to a cluster. */
export interface Actor {
  tenant: TenantRecord;
  role: Role;
  principal: Principal;
  /** For a VirtualCluster, its namespace. */
  owner?: string;
}

export function clusterEtag(record: ClusterSummary): string {
  const { id, description, labels, quota, sleepPolicy, snapshotPolicy, expiresAt, deletionProtection } = record;
  const { release } = wantedReleaseOf(record);
  const settings = [description, labels, quota, sleepPolicy, snapshotPolicy, expiresAt, deletionProtection];
  return etagOf([id, release, ...settings, ...(record.deletedAt ? ['deleted'] : [])]);
}

export function requireOwnership({ name, owner }: ClusterRecord, actor: Pick<Actor, 'owner'>): void {
  if (owner === (actor.owner ?? null)) return;
  throw new Problem(
    409,
    owner
      ? `The VirtualCluster ${owner}/${name} owns this cluster. Change that.`
      : `The tenant has a cluster "${name}" that was made by REST.`,
  );
}

/** Only an admin deletes a cluster or a snapshot, and so only an admin may bring that nearer. */
export function requireRightTo(change: UpdateCluster, record: ClusterRecord, { role }: Actor): void {
  const { quota, ttl, deletionProtection, snapshotPolicy } = change;
  const reserved = {
    quota: quota && !equivalent(quota, record.quota),
    ttl: ttl && Date.now() + ttl * 1000 < (record.expiresAt?.getTime() ?? Infinity),
    deletionProtection: record.deletionProtection && deletionProtection === false,
    snapshotPolicy:
      snapshotPolicy !== undefined && snapshotPolicyOf(record) && !equivalent(snapshotPolicy, record.snapshotPolicy),
  };
  const [field] = Object.entries(reserved).find(([, isAsked]) => isAsked) ?? [];
  if (field && role !== 'admin') throw Problem.inField(403, field, 'This change needs the role admin.');
}

export function requireUpgradePath(from: Release, to: Release): void {
  const [now, wanted] = [minorOf(from.release), minorOf(to.release)];
  if (wanted < now) {
    const remedy = `Restore a snapshot that was taken on ${to.versionName}, or create a new cluster.`;
    throw Problem.inField(400, 'version', `A cluster cannot go back from ${from.versionName}. ${remedy}`);
  }
  const path = Array.from({ length: wanted - now }, (_, index) => `1.${now + index + 1}`);
  if (path.length > 1)
    throw Problem.inField(400, 'version', `No minor release can be skipped. Upgrade to ${path.join(', then ')}.`);
}
