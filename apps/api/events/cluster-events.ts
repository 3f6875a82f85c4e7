import { Injectable } from '@nestjs/common';
import { ClusterDirectory } from '#libs/db/cluster-directory';
import type { ClusterRecord } from '#libs/domain/cluster';
import { showCluster } from '../clusters/show-cluster.ts';
import { Settings } from '../settings.ts';

/** Hears a cluster's new state, as the text of an event. */
type Follower = (id: string, event: string) => void;

const EVERY_TENANT = '*';

export const eventText = (type: string, data: object): string => `event: ${type}\ndata: ${JSON.stringify(data)}\n\n`;

/** Hands each change of a cluster to those who may see it. The change is written out once, however many they are. */
@Injectable()
export class ClusterEvents {
  private readonly followers = new Map<string, Set<Follower>>();
  private readonly texts = new WeakMap<ClusterRecord, string>();

  constructor(
    private readonly directory: ClusterDirectory,
    private readonly settings: Settings,
  ) {
    directory.onChange((id, previous) => this.announce(directory.get(id), previous));
  }

  /** Resolves to the clusters of these tenants, or of all, as they are now. The follower hears of every later change. */
  async follow(
    tenantIds: string[] | undefined,
    follower: Follower,
  ): Promise<Disposable & { present: Iterable<string> }> {
    await this.directory.catchUp();
    const keys = tenantIds ?? [EVERY_TENANT];
    for (const key of keys) this.followers.getOrInsert(key, new Set()).add(follower);
    const records =
      tenantIds?.flatMap((id) => this.directory.recordsOf(id)) ??
      this.directory
        .all()
        .filter(({ tenantId }) => tenantId)
        .toArray();
    const stop = (): void => {
      for (const key of keys)
        if (this.followers.get(key)?.delete(follower) && !this.followers.get(key)?.size) this.followers.delete(key);
    };
    return { present: records.values().map((record) => this.textOf(record)), [Symbol.dispose]: stop };
  }

  private textOf(record: ClusterRecord): string {
    return this.texts.getOrInsertComputed(record, () => eventText('cluster', showCluster(record, this.settings)));
  }

  private announce(current: ClusterRecord | undefined, previous: ClusterRecord | undefined): void {
    const record = current ?? previous;
    if (!record?.tenantId) return;
    const followers = [record.tenantId, EVERY_TENANT].flatMap((key) => [...(this.followers.get(key) ?? [])]);
    if (followers.length === 0) return;
    const event = current ? this.textOf(current) : eventText('deleted', showCluster(record, this.settings));
    for (const follower of followers) follower(record.id, event);
  }
}
