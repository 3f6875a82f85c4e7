import { Injectable } from '@nestjs/common';
import type { Cluster } from '#libs/contract/clusters';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import { Database } from '#libs/db/database';
import type { ClusterRecord } from '#libs/domain/cluster';
import { requireAccepted } from '#libs/domain/lifecycle';
import { obstacleToSleep } from '#libs/tenant/sleep-obstacles';
import { clusterProblem } from '../clusters/cluster-problem.ts';
import { ClustersService } from '../clusters/clusters.service.ts';
import type { Actor } from '../clusters/rules.ts';
import { Problem } from '../http/problem.ts';

@Injectable()
export class SleepService {
  constructor(
    private readonly clusters: ClustersService,
    private readonly database: Database,
    private readonly directory: ClusterDirectory,
  ) {}

  async putToSleep(
    { tenant, principal }: Actor,
    record: ClusterRecord,
    force: boolean,
    wait: number,
  ): Promise<Cluster> {
    requireAccepted(record, 'sleep');
    const order = { stopWorkloads: true, force };
    // The manager looks again at the last moment. This look gives the caller the reason.
    const obstacle = await obstacleToSleep(this.directory, record, order).catch(async (error: unknown) => {
      // An earlier order may just have stopped its API server.
      if (!(await this.clusters.find(tenant, record.name)).sleep) throw clusterProblem(error);
      return undefined;
    });
    if (obstacle) throw new Problem(409, obstacle);
    const ordered = await this.database.clusterRequests.requestSleep(record.id, { by: principal.name }, order);
    const shown = await this.clusters.showSettled(ordered, wait);
    if (shown.sleepObstacle) throw new Problem(409, shown.sleepObstacle);
    return shown;
  }

  async wake({ id }: ClusterRecord, wait: number): Promise<Cluster> {
    return this.clusters.showSettled(await this.database.clusterRequests.requestWake(id), wait);
  }
}
