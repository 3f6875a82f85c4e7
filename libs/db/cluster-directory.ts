import type { ClusterRecord } from '#libs/domain/cluster';
import { accepts, canTakeRequests } from '#libs/domain/lifecycle';
import { ignoreRefusal } from '#libs/domain/refusal';
import type { ClusterKeys } from '#libs/pki/cluster-keys';
import type { Database } from './database.ts';
import { Mirror } from './postgres/mirror.ts';

// Within the time that kubectl gives to discovery.
const HOLD_MS = 25_000;

/** A syncer that cannot do its work must not lock users out, so it need only have reported. */
const isReadyForUse = (record: ClusterRecord): boolean =>
  canTakeRequests(record) && !record.sleep && 'SyncerReady' in record.conditions;

const needsNoWaiting = (record: ClusterRecord | undefined): boolean =>
  !record || !accepts(record, 'wake') || Boolean(record.sleep) || isReadyForUse(record);

/** Every virtual cluster's record, in memory. */
export class ClusterDirectory extends Mirror<ClusterRecord> {
  private readonly byTenant = new Map<string | null, Set<string>>();
  // Calls that arrive together share one transaction.
  private readonly wakes = new Map<string, Promise<void>>();

  private constructor(private readonly database: Database) {
    super(database.changes, 'Cluster', (ids) => database.clusters.load(ids));
    this.onChange((id, previous) => {
      const current = this.get(id);
      if (previous) this.byTenant.get(previous.tenantId)?.delete(id);
      if (current) this.byTenant.getOrInsert(current.tenantId, new Set()).add(id);
    });
  }

  static async open(database: Database): Promise<ClusterDirectory> {
    const directory = new ClusterDirectory(database);
    await directory.refresh();
    return directory;
  }

  idsOf(tenantId: string | null): Iterable<string> {
    return this.byTenant.get(tenantId) ?? [];
  }

  recordsOf(tenantId: string | null): ClusterRecord[] {
    return [...this.idsOf(tenantId)].flatMap((id) => this.get(id) ?? []);
  }

  keysOf({ id, keys }: ClusterRecord): ClusterKeys {
    return this.database.cipher.decrypt(id, keys);
  }

  /**
   * What every use of a cluster begins with: it wakes one that sleeps, and waits a while for one that is coming up.
   * Resolves to the cluster as it then is, which may still be unable to take requests.
   */
  async wakeForUse(id: string): Promise<ClusterRecord | undefined> {
    for (;;) {
      const record = await this.waitFor(id, needsNoWaiting, HOLD_MS);
      if (!record?.sleep || !accepts(record, 'wake')) return record;
      await this.wakes.getOrInsertComputed(id, () => this.wake(id));
    }
  }

  private async wake(id: string): Promise<void> {
    try {
      await this.database.clusterRequests.requestWake(id).catch(ignoreRefusal);
      await this.refresh(id);
    } finally {
      this.wakes.delete(id);
    }
  }
}
