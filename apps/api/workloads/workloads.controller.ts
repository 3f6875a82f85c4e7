import { Controller, Get, Param } from '@nestjs/common';
import { eventList, podList, type EventList, type PodList } from '#libs/contract/workloads';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import { canTakeRequests } from '#libs/domain/lifecycle';
import type { KubeObject } from '#libs/kube/objects';
import { EVENTS, PODS, type Resource } from '#libs/kube/resources';
import { withViewersClient } from '#libs/tenant/client';
import { Granted, type Grant } from '../auth/access.ts';
import { boundedList } from '../bounded-list.ts';
import { clusterProblem } from '../clusters/cluster-problem.ts';
import { ClustersService } from '../clusters/clusters.service.ts';
import { WHEN_INSIDE } from '../clusters/failures.ts';
import { Operation } from '../http/operation.ts';
import { summarizeEvent, summarizePod } from './summaries.ts';

const MOST_ITEMS = 1000;

/** A look into a cluster. It is no use of it, so a page that is left open lets it fall asleep. */
@Controller('v1/tenants/:tenant/clusters/:cluster')
export class WorkloadsController {
  constructor(
    private readonly clusters: ClustersService,
    private readonly directory: ClusterDirectory,
  ) {}

  @Get('pods')
  @Operation({
    summary: "List a cluster's pods, newest first, without waking it",
    needs: 'view',
    returns: podList,
    fails: WHEN_INSIDE,
  })
  listPods(@Granted() grant: Grant, @Param('cluster') name: string): Promise<PodList> {
    return this.newest(grant, name, PODS, summarizePod, ({ createdAt }) => createdAt);
  }

  @Get('events')
  @Operation({
    summary: "List a cluster's events, newest first, without waking it",
    needs: 'view',
    returns: eventList,
    fails: WHEN_INSIDE,
  })
  listEvents(@Granted() grant: Grant, @Param('cluster') name: string): Promise<EventList> {
    return this.newest(grant, name, EVENTS, summarizeEvent, ({ lastSeen }) => lastSeen);
  }

  private async newest<T extends KubeObject, Item>(
    { tenant }: Grant,
    name: string,
    resource: Resource<T>,
    summarize: (object: T) => Item,
    timeOf: (item: Item) => string,
  ): Promise<{ items: Item[]; truncated?: boolean }> {
    const record = await this.clusters.find(tenant, name);
    if (!canTakeRequests(record)) return { items: [] };
    try {
      const { items, isWhole } = await withViewersClient(this.directory, record, (client) =>
        boundedList(client, resource, summarize),
      );
      items.sort((one, other) => Date.parse(timeOf(other)) - Date.parse(timeOf(one)));
      return { items: items.slice(0, MOST_ITEMS), truncated: !isWhole || items.length > MOST_ITEMS || undefined };
    } catch (error) {
      // It may have fallen asleep meanwhile.
      const now = await this.clusters.find(tenant, name);
      if (now.sleep || !canTakeRequests(now)) return { items: [] };
      throw clusterProblem(error);
    }
  }
}
