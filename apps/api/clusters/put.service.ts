import { Injectable } from '@nestjs/common';
import type { WithNotices } from '#libs/contract/apply';
import type { PutCluster } from '#libs/contract/clusters';
import type { ClusterRecord } from '#libs/domain/cluster';
import type { ApplyRules } from '../apply/merge.ts';
import { settingsToWrite, type Said } from '../apply/write.ts';
import type { Precondition } from '../http/preconditions.ts';
import { Problem } from '../http/problem.ts';
import { ChangesService, type Replacement } from './changes.service.ts';
import { ClustersService } from './clusters.service.ts';
import { CreationService } from './creation.service.ts';
import type { Actor } from './rules.ts';

// The version and the time of expiry have none: they stay.
const DEFAULTS = {
  description: '',
  labels: {},
  quota: {},
  sleepPolicy: {},
  snapshotPolicy: null,
  deletionProtection: false,
};

const APPLY_RULES: ApplyRules = {
  maps: ['labels', 'quota'],
  limits: { quota: 'the new amount, or quota: {}', deletionProtection: 'deletionProtection: false' },
};

const settingsOf = (record: ClusterRecord): Replacement => ({
  description: record.description,
  labels: record.labels,
  quota: record.quota,
  sleepPolicy: record.sleepPolicy,
  snapshotPolicy: record.snapshotPolicy ?? undefined,
  deletionProtection: record.deletionProtection || undefined,
});

function requireSameOrigin(record: ClusterRecord, request: PutCluster): void {
  const { templateName: template, highAvailability, nodeView } = record;
  const fromSnapshot = record.fromSnapshot === '' ? request.fromSnapshot : record.fromSnapshot;
  for (const [field, value] of Object.entries({ template, highAvailability, nodeView, fromSnapshot })) {
    if ([value, undefined].includes(request[field as keyof PutCluster] as typeof value)) continue;
    const remedy =
      field === 'fromSnapshot'
        ? 'Restore the snapshot, or create a new cluster from it.'
        : 'Take a snapshot, and create a new cluster from it.';
    throw Problem.inField(400, field, `It cannot be changed. ${remedy}`);
  }
}

/** Makes a cluster as a document describes it. */
@Injectable()
export class PutService {
  constructor(
    private readonly clusters: ClustersService,
    private readonly creation: CreationService,
    private readonly changes: ChangesService,
  ) {}

  async put(
    actor: Actor,
    name: string,
    request: PutCluster,
    precondition?: Precondition,
    said?: Said,
  ): Promise<WithNotices<{ record: ClusterRecord; isNew: boolean }>> {
    const { template: _a, highAvailability: _b, nodeView: _c, fromSnapshot: _d, version, ...body } = request;
    let record = await this.clusters.lookUp(actor.tenant, name);
    if (!record) {
      precondition?.(undefined);
      try {
        const { applied } = settingsToWrite(body, said, undefined, APPLY_RULES);
        return { record: await this.creation.create(actor, { name, ...request }, applied), isNew: true };
      } catch (error) {
        // Another request has made it meanwhile.
        record = await this.clusters.lookUp(actor.tenant, name);
        if (!record) throw error;
      }
    }
    requireSameOrigin(record, request);
    let notices: string[] | undefined;
    const decide = (now: ClusterRecord): Replacement => {
      const merged = settingsToWrite<Replacement>(
        body,
        said,
        { settings: settingsOf(now), applied: now.applied },
        APPLY_RULES,
      );
      // A cluster must not be deleted at a time that its file has stopped giving.
      const dropsTtl = said && now.expiresAt && now.applied.includes('ttl') && body.ttl === undefined;
      notices = merged.notices?.concat(dropsTtl ? 'ttl is no longer in the file, so the cluster does not expire.' : []);
      return { ...DEFAULTS, ...merged.settings, ...(dropsTtl && { ttl: null }), applied: merged.applied };
    };
    return { record: await this.changes.revise(actor, record, version, decide, precondition), isNew: false, notices };
  }
}
