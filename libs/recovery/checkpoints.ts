import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Database, Transaction } from '#libs/db/database';
import { forEveryone } from '#libs/db/postgres/fair-pool';
import { FairQueue, type Lane } from '#libs/kube/fair-queue';
import { describeError } from '#libs/runtime/errors';
import type { Logger } from '#libs/runtime/logger';
import { sharedRun } from '#libs/runtime/shared-run';
import type { RecordStore } from './record-store.ts';

const BATCH_SIZE = 500;
const [SOON_MS, EVERY_MS] = [250, 10_000];
// Revoking must work while the super cluster is down.
const REQUEST_PATIENCE_MS = 2000;
// Rolling forward takes a few statements for each cluster.
const TRANSACTION = { timeout: 600_000 };

/**
 * Copies changes from the database to the records, and counts each batch in both. A database whose count is the lower
 * has gone back in time, and is rolled forward.
 */
export class Checkpoints implements AsyncDisposable {
  /** Resolves once the records have every change so far, and the database is known to be the present one. */
  readonly save = sharedRun(() => forEveryone(() => this.saveAll()));
  private readonly lane: Lane;
  private readonly unsubscribe: () => void;

  private constructor(
    private readonly database: Database,
    private readonly store: RecordStore,
    private readonly log: Logger,
  ) {
    this.lane = new FairQueue({ concurrency: 1, perLane: 1 }).lane({
      reconcile: (key) => this.save().then(() => this.lane.addAfter(key, EVERY_MS)),
      onError: (error) =>
        log.info({ cause: describeError(error) }, 'Changes are not recorded in the super cluster yet'),
    });
    this.lane.addAfter('all', EVERY_MS);
    this.unsubscribe = database.changes.subscribe('UnrecordedChange', () => this.lane.addAfter('all', SOON_MS));
  }

  /** To be called before anything acts on what the database says. */
  static async open(database: Database, store: RecordStore, log: Logger): Promise<Checkpoints> {
    const checkpoints = new Checkpoints(database, store, log);
    await checkpoints.save();
    return checkpoints;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.unsubscribe();
    void this.lane.close();
    await this.saveIfPossible();
  }

  /** Waits for the record only so long. */
  saveIfPossible(): Promise<unknown> {
    return Promise.race([this.save().catch(() => undefined), sleep(REQUEST_PATIENCE_MS, undefined, { ref: false })]);
  }

  private async saveAll(): Promise<void> {
    for (let isFirst = true; ; isFirst = false) {
      const { count, hasMore } = await this.database.oneAtATime(
        'checkpoints',
        (transaction) => this.saveBatch(transaction, isFirst),
        TRANSACTION,
      );
      // Only once the database has committed it, or it would seem to have gone back.
      if (!hasMore) return this.store.raiseCheckpoint(count);
    }
  }

  private async saveBatch({ recovery }: Transaction, isFirst: boolean): Promise<{ count: number; hasMore: boolean }> {
    const stored = await this.store.checkpoint();
    let count = await recovery.checkpoint();
    if (stored === undefined && isFirst) await Promise.all([this.store.prepare(), recovery.noteEverything()]);
    if (stored !== undefined && count < stored) {
      this.log.error({ has: count, expected: stored }, 'The database is an older copy, and is being rolled forward');
      await recovery.rollForward(await this.store.readAll(), stored);
      count = stored;
    }
    await recovery.markAsChecked();
    const changes = await recovery.oldestChanges(BATCH_SIZE);
    if (changes.length > 0) {
      const records = new Map<string, object | undefined>();
      for (const subject of new Set(changes.map((change) => change.subject)))
        records.set(subject, await recovery.recordOf(subject));
      await pLimit(8).map(records, ([subject, record]) => this.store.write(subject, record));
      await recovery.markRecorded(
        changes.map(({ id }) => id),
        ++count,
      );
    }
    return { count, hasMore: changes.length === BATCH_SIZE };
  }
}
