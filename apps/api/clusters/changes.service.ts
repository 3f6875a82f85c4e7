import { Injectable } from '@nestjs/common';
import type { UpdateCluster } from '#libs/contract/clusters';
import { Database } from '#libs/db/database';
import { wantedReleaseOf, type ClusterRecord, type ClusterSettings } from '#libs/domain/cluster';
import { requireAccepted } from '#libs/domain/lifecycle';
import { isSameRelease, releaseOf } from '#libs/domain/release';
import type { Precondition } from '../http/preconditions.ts';
import { VersionsService } from '../versions/versions.service.ts';
import { expiryIn } from './creation.service.ts';
import { clusterEtag, requireOwnership, requireRightTo, requireUpgradePath, type Actor } from './rules.ts';

export type Replacement = Omit<UpdateCluster, 'sleepPolicy' | 'version'> & {
  sleepPolicy?: ClusterSettings['sleepPolicy'];
  applied?: string[];
};

const mayWrite =
  (actor: Actor, precondition: Precondition | undefined) =>
  (record: ClusterRecord): void => {
    requireOwnership(record, actor);
    precondition?.(clusterEtag(record));
  };

/** Records what is wanted of clusters that exist. The manager makes it so. */
@Injectable()
export class ChangesService {
  constructor(
    private readonly database: Database,
    private readonly versions: VersionsService,
  ) {}

  update(
    actor: Actor,
    record: ClusterRecord,
    { version, ...request }: UpdateCluster,
    precondition?: Precondition,
  ): Promise<ClusterRecord> {
    return this.revise(actor, record, version, () => request, precondition);
  }

  /** `decide` gives the fields to change, from the record as it is while nobody else can change it. */
  async revise(
    actor: Actor,
    { id }: ClusterRecord,
    version: string | undefined,
    decide: (record: ClusterRecord) => Replacement,
    precondition?: Precondition,
  ): Promise<ClusterRecord> {
    const target = version === undefined ? undefined : releaseOf(await this.versions.resolve(version));
    const settingsFor = (record: ClusterRecord): Partial<ClusterSettings> => {
      const request = decide(record);
      requireRightTo({ ...request, sleepPolicy: undefined }, record, actor);
      if (target && !isSameRelease(wantedReleaseOf(record), target)) {
        requireAccepted(record, 'upgrade');
        requireUpgradePath(record, target);
      }
      const { ttl, ...settings } = request;
      return ttl === undefined ? settings : { ...settings, expiresAt: expiryIn(ttl) };
    };
    const requester = { by: actor.principal.name, check: mayWrite(actor, precondition) };
    return this.database.clusterRequests.requestUpdate(id, requester, settingsFor, target);
  }

  delete(actor: Actor, { id }: ClusterRecord, precondition?: Precondition): Promise<ClusterRecord> {
    return this.database.clusterRequests.requestDeletion(id, { check: mayWrite(actor, precondition) });
  }
}
