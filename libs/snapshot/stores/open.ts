import type { Database } from '#libs/db/database';
import { databaseStore } from './database.ts';
import { directoryStore } from './directory.ts';
import type { SnapshotStore } from './store.ts';

/** The store in the data directory. It has no path of its own, so that the directory can be moved. */
export const LOCAL = 'local';

/** The place for new snapshots, and a way to open any place that older ones name. */
export class SnapshotStores {
  private readonly opened = new Map<string, Promise<SnapshotStore>>();

  constructor(
    /** `database`, `s3://BUCKET/PREFIX`, the path of a directory, or LOCAL. */
    readonly current: string,
    private readonly database: Database,
    private readonly localDir = '',
  ) {}

  at(place: string): Promise<SnapshotStore> {
    return this.opened.getOrInsertComputed(place, () => this.open(place));
  }

  private async open(place: string): Promise<SnapshotStore> {
    if (place === 'database') return databaseStore(this.database);
    // The SDK takes a third of a second to load.
    if (place.startsWith('s3://')) return (await import('./s3.ts')).s3Store(new URL(place));
    return directoryStore(place === LOCAL ? this.localDir : place);
  }
}
