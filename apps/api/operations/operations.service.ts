import { Injectable } from '@nestjs/common';
import type { Page, PageQuery } from '#libs/contract/common';
import type { ListedOperation, RotateRequest } from '#libs/contract/operations';
import type { RestoreRequest } from '#libs/contract/snapshots';
import { Database } from '#libs/db/database';
import type { ClusterRecord } from '#libs/domain/cluster';
import { stateOf } from '#libs/domain/lifecycle';
import { requireOwnership, type Actor } from '../clusters/rules.ts';
import { toPage } from '../http/paging.ts';
import { Problem } from '../http/problem.ts';
import { SnapshotsService } from '../snapshots/snapshots.service.ts';
import { showOperation } from './show-operation.ts';

@Injectable()
export class OperationsService {
  constructor(
    private readonly database: Database,
    private readonly snapshots: SnapshotsService,
  ) {}

  async list({ id }: ClusterRecord, query: PageQuery): Promise<Page<ListedOperation>> {
    const { items, next } = toPage(await this.database.operations.page(id, query), query, ({ number }) => `${number}`);
    return { items: items.map(showOperation), next };
  }

  async restore({ tenant, principal }: Actor, cluster: ClusterRecord, request: RestoreRequest): Promise<ClusterRecord> {
    const { id, clusterId, origin } = await this.snapshots.verified(tenant, request.snapshot, 'snapshot');
    const isAnotherTry = id === cluster.lastOperation?.snapshotId && stateOf(cluster) === 'Failed';
    if (clusterId !== cluster.id && !isAnotherTry)
      throw Problem.inField(
        400,
        'snapshot',
        'It is of another cluster. Create a new one from it, with "fromSnapshot" or --from-snapshot.',
      );
    // Its VirtualCluster would ask for the other version again.
    const check = (record: ClusterRecord): void =>
      origin.versionName === record.versionName ? undefined : requireOwnership(record, {});
    return this.database.clusterRequests.requestRestore(
      cluster.id,
      { by: principal.name, check },
      id,
      request.discardData,
    );
  }

  rotate({ principal }: Actor, { id }: ClusterRecord, { overlap }: RotateRequest): Promise<ClusterRecord> {
    return this.database.clusterRequests.requestRotation(id, { by: principal.name }, overlap);
  }
}
